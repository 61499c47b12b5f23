package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/mrstream/mrstream/internal/text"
)

const (
	// Keys are renewed so long before they expire, so that none does on a request's way.
	renewAhead = 2 * time.Minute

	instanceRole = "the instance's role"
	exportKeys   = `eval "$(aws configure export-credentials --format env)"`
)

// keys hands minio-go the credentials that the AWS SDK finds, caches and renews.
type keys struct {
	provider aws.CredentialsProvider
	// source says where they come from, for messages.
	source string
}

// findKeys returns nil if there are none, and requests must go unsigned.
func (c config) findKeys() (*keys, error) {
	hasHalf := cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")) != ""
	if hasHalf && !c.env.Credentials.HasKeys() {
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both")
	}
	source, options := c.keySource()
	k := &keys{source: source}
	loaded, err := c.files.load(options...)
	if err != nil {
		return nil, keysError{k.source, err}
	}
	k.provider = loaded.Credentials
	if chain, ok := k.provider.(aws.CredentialProviderSource); ok && slices.Equal(chain.ProviderSources(), []aws.CredentialSource{aws.CredentialSourceIMDS}) {
		k.source = instanceRole // The SDK asks for it only if AWS_EC2_METADATA_DISABLED allows.
	}
	switch _, err := k.Retrieve(); {
	case err == nil:
		return k, nil
	case k.source == instanceRole:
		return nil, nil
	default:
		return nil, err
	}
}

// keySource names where the SDK will look, short of the instance's role, and returns its options for that.
func (c config) keySource() (name string, options []func(*awsconfig.LoadOptions) error) {
	options = append(options,
		awsconfig.WithDefaultRegion(defaultRegion),
		awsconfig.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewAhead }),
		awsconfig.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) {
			// Outside EC2 nothing answers, and retries would delay each job by seconds.
			o.Client = imds.NewFromConfig(c.sdk, func(o *imds.Options) { o.Retryer = aws.NopRetryer{} })
		}),
		awsconfig.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			// The AWS CLI asks for a role at the general endpoint, which the SDK passes over here.
			if client, ok := o.Client.(*sts.Client); ok {
				o.Client = sts.New(client.Options(), func(o *sts.Options) { o.BaseEndpoint = cmp.Or(o.BaseEndpoint, c.sdk.BaseEndpoint) })
			}
		}),
	)
	switch p := c.profile; {
	case c.env.Credentials.HasKeys():
		return "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", options
	case p.Credentials.HasKeys() || cmp.Or(p.RoleARN, p.CredentialProcess, p.SSORoleName, p.LoginSession) != "":
		// Naming the profile ranks it above a web identity.
		return "profile " + p.Profile, append(options, awsconfig.WithSharedConfigProfile(p.Profile))
	case c.env.WebIdentityTokenFilePath != "":
		return "the web identity", options
	}
	return "the container's role", options
}

func (k *keys) Retrieve() (credentials.Value, error) {
	found, err := k.provider.Retrieve(context.Background())
	if err != nil {
		return credentials.Value{}, keysError{k.source, err}
	}
	return credentials.Value{
		AccessKeyID: found.AccessKeyID, SecretAccessKey: found.SecretAccessKey, SessionToken: found.SessionToken,
		SignerType: credentials.SignatureV4,
	}, nil
}

func (k *keys) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return k.Retrieve()
}

// IsExpired leaves caching to the SDK.
func (*keys) IsExpired() bool { return true }

// A keysError is a failure to get credentials. It passes on neither what a
// credential_process printed nor a server's message, since both may quote them.
type keysError struct {
	source string
	cause  error
}

func (e keysError) Error() string {
	reason := e.cause.Error()
	if exit, ok := errors.AsType[*exec.ExitError](e.cause); ok {
		reason = fmt.Sprintf("its credential_process ended with %v; run it by hand to see why", exit)
	} else if _, ok := errors.AsType[*processcreds.ProviderError](e.cause); ok {
		reason = "its credential_process must print JSON with Version 1, AccessKeyId and SecretAccessKey"
	} else if answer, ok := errors.AsType[smithy.APIError](e.cause); ok {
		reason = fmt.Sprintf("the service that issues them answered %s; check the role, or log in again", text.Printable(answer.ErrorCode()))
	} else if _, ok := errors.AsType[awsconfig.AssumeRoleTokenProviderNotSetError](e.cause); ok {
		reason = "its role needs an MFA code, which a job cannot ask for; first run: " + exportKeys
	}
	return fmt.Sprintf("cannot get credentials from %s: %s", e.source, reason)
}
