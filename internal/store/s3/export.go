package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/interrupt"
)

const (
	// exportAhead is when keys that expire are renewed for tasks. New ones must reach them before
	// their own renewAhead begins.
	exportAhead = 10 * time.Minute
	// A task reads keys that expire from a file, again whenever they do. The AWS CLI and SDKs in
	// its scripts take the same profile.
	keysFile        = "MRSTREAM_AWS_KEYS"
	renewingProfile = "[default]\ncredential_process = sh -c 'cat \"$" + keysFile + "\"'\n"
)

func (buckets) Export(ctx context.Context) (store.Environment, error) {
	if !sharedClientUsed.Load() {
		return store.Environment{}, nil
	}
	c, err := sharedClient()
	if err != nil {
		return store.Environment{}, err
	}
	return c.export(ctx)
}

func (c *client) export(ctx context.Context) (store.Environment, error) {
	settings := store.Bundle{Variables: map[string]string{"AWS_REGION": c.region, "AWS_MAX_ATTEMPTS": strconv.Itoa(c.attempts)}}
	if endpoint := c.configuredEndpoint(); endpoint != "" {
		settings.Variables["AWS_ENDPOINT_URL_S3"] = endpoint
	}
	if c.dualStack {
		settings.Variables["AWS_USE_DUALSTACK_ENDPOINT"] = "true"
	}
	const noMetadata = "AWS_EC2_METADATA_DISABLED"
	if value := os.Getenv(noMetadata); value != "" {
		settings.Variables[noMetadata] = value
	}
	authorities, err := c.ownAuthorities()
	if err != nil {
		return store.Environment{}, err
	}
	if authorities != nil {
		settings.Files = map[string][]byte{"AWS_CA_BUNDLE": authorities}
	}
	credentials, err := c.exportKeys(ctx)
	return store.Environment{
		Settings: settings, Credentials: credentials,
		OwnCredentials: []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_ACCESS_KEY_ID", "AWS_SHARED_CREDENTIALS_FILE"},
	}, err
}

// ownAuthorities returns the certificates that the user has named, or nil.
func (c config) ownAuthorities() ([]byte, error) {
	path := cmp.Or(c.env.CustomCABundle, c.profile.CustomCABundle)
	if path == "" {
		return nil, nil
	}
	return os.ReadFile(path)
}

func (c *client) exportKeys(ctx context.Context) (store.Bundle, error) {
	k, err := interrupt.Await(ctx, c.keys)
	if k == nil {
		return store.Bundle{}, err
	}
	found, err := k.lasting(ctx)
	if err != nil {
		return store.Bundle{}, err
	}
	if found.CanExpire {
		content, err := json.Marshal(map[string]any{
			"Version": 1, "AccessKeyId": found.AccessKeyID, "SecretAccessKey": found.SecretAccessKey, "SessionToken": found.SessionToken,
			"Expiration": found.Expires.Add(renewAhead).UTC().Format(time.RFC3339), // The cache had taken that off.
		})
		return store.Bundle{Files: map[string][]byte{keysFile: content, "AWS_CONFIG_FILE": []byte(renewingProfile)}}, err
	}
	variables := map[string]string{"AWS_ACCESS_KEY_ID": found.AccessKeyID, "AWS_SECRET_ACCESS_KEY": found.SecretAccessKey}
	if found.SessionToken != "" {
		variables["AWS_SESSION_TOKEN"] = found.SessionToken
	}
	return store.Bundle{Variables: variables}, nil
}

// lasting returns the keys, and first asks for new ones if they expire soon.
func (k *keys) lasting(ctx context.Context) (aws.Credentials, error) {
	found, err := k.provider.Retrieve(ctx)
	if cache, ok := k.provider.(*aws.CredentialsCache); ok && err == nil && found.CanExpire && time.Until(found.Expires) < exportAhead {
		cache.Invalidate()
		found, err = cache.Retrieve(ctx)
	}
	if err != nil {
		return found, keysError{k.source, err}
	}
	return found, nil
}

func (b buckets) Presign(ctx context.Context, name string, lasting time.Duration) (download store.Download, _ error) {
	session := b.session.With(ctx)
	c, err := session.client()
	if err == nil {
		download.Authorities, err = c.ownAuthorities()
	}
	if err != nil {
		return download, err
	}
	query := url.Values{}
	if session.access.RequesterPays {
		query.Set("x-amz-request-payer", "requester")
	}
	err = session.do("presign", name, func(r call) error {
		address := c.endpoint.JoinPath(r.bucket, s3utils.EncodePath(r.key))
		if k, _ := c.keys(); k != nil { // An error has ended the call already.
			signed, err := r.PresignedGetObject(r.ctx, r.bucket, r.key, lasting, query)
			if err != nil {
				return err
			}
			address = signed
		}
		download.Address = address.String()
		return nil
	})
	return download, err
}
