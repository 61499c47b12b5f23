package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	defaultAttempts = 10
	defaultRegion   = "us-east-1"
)

// A config is what the AWS variables and profile say, as the AWS SDK reads them.
type config struct {
	endpoint  *url.URL
	region    string
	attempts  int
	dualStack bool
	// authorities is nil for the system's.
	authorities *x509.CertPool

	files   profileFiles
	sdk     aws.Config
	env     awsconfig.EnvConfig
	profile awsconfig.SharedConfig
}

// loadConfig does not look for keys, so that a job that needs none is not stopped by broken ones.
func loadConfig() (c config, err error) {
	if c.env, err = awsconfig.NewEnvConfig(); err != nil {
		return c, fmt.Errorf("cannot use the AWS variables: %w", err)
	}
	if c.files, err = readProfileFiles(c.env); err != nil {
		return c, err
	}
	c.sdk, err = c.files.load(awsconfig.WithCredentialsProvider(aws.AnonymousCredentials{}))
	if missing, ok := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err); ok && missing.Profile == c.env.SharedConfigProfile {
		return c, fmt.Errorf("AWS_PROFILE names %[1]s, but there is no [profile %[1]s] in %s, and no [%[1]s] in %[3]s",
			missing.Profile, c.files.config.path, c.files.credentials.path)
	}
	if err != nil {
		return c, fmt.Errorf("cannot use the AWS settings (%s); check the AWS variables, %s and %s",
			strings.Join(strings.Fields(err.Error()), " "), c.files.config.path, c.files.credentials.path)
	}
	for _, source := range c.sdk.ConfigSources {
		if profile, ok := source.(awsconfig.SharedConfig); ok {
			c.profile = profile
		}
	}
	if c.attempts = cmp.Or(c.sdk.RetryMaxAttempts, defaultAttempts); c.attempts < 1 {
		return c, errors.New("AWS_MAX_ATTEMPTS, or the profile's max_attempts, must be a number from 1 up")
	}
	if client, ok := c.sdk.HTTPClient.(*awshttp.BuildableClient); ok {
		c.authorities = client.GetTransport().TLSClientConfig.RootCAs
	}
	c.endpoint, err = url.Parse(cmp.Or(c.configuredEndpoint(), "https://s3.amazonaws.com"))
	if err != nil || !namesOnlyServer(c.endpoint) {
		return c, errors.New("AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL or the profile's endpoint_url must look like https://host:port, with no user or path")
	}
	c.region = cmp.Or(c.sdk.Region, s3utils.GetRegionFromURL(*c.endpoint), defaultRegion)
	c.dualStack = cmp.Or(c.env.UseDualStackEndpoint, c.profile.UseDualStackEndpoint) == aws.DualStackEndpointStateEnabled ||
		strings.Contains(c.endpoint.Host, "dualstack.")
	return c, nil
}

// configuredEndpoint ranks the settings as the SDK's own S3 client does.
func (c config) configuredEndpoint() string {
	ctx := context.Background() // These calls only read fields and variables, and never fail.
	if ignored, _, _ := awsconfig.GetIgnoreConfiguredEndpoints(ctx, c.sdk.ConfigSources); ignored {
		return ""
	}
	fromEnv, _, _ := c.env.GetServiceBaseEndpoint(ctx, "S3")
	fromServices, _, _ := c.profile.GetServiceBaseEndpoint(ctx, "S3")
	return cmp.Or(fromEnv, c.env.BaseEndpoint, fromServices, c.files.endpointBesideKeys(c.profile.Profile), c.profile.BaseEndpoint)
}

func namesOnlyServer(u *url.URL) bool {
	hasMore := u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != ""
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !hasMore
}
