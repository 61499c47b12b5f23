// Package s3test gives tests a bucket on the test cluster's MinIO, and a proxy that misbehaves.
package s3test

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// A Bucket is reached with the library alone, so that it can check the code under test.
type Bucket struct {
	t    *testing.T
	core *minio.Core
	Name string
}

// endpoint skips the test outside scripts/test-cluster, so that no test meets a real server.
func endpoint(t *testing.T) *url.URL {
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	if os.Getenv("MRSTREAM_TEST_CLUSTER") == "" || err != nil || !net.ParseIP(server.Hostname()).IsLoopback() {
		t.Skip("needs scripts/test-cluster")
	}
	return server
}

// NewBucket makes an empty bucket.
func NewBucket(t *testing.T) Bucket {
	core, err := minio.NewCore(endpoint(t).Host, &minio.Options{Creds: credentials.NewEnvAWS(), Region: "us-east-1"})
	b := Bucket{t, core, "test-" + strings.ToLower(rand.Text()[:10])}
	b.check(err)
	b.check(core.MakeBucket(t.Context(), b.Name, minio.MakeBucketOptions{}))
	return b
}

func (b Bucket) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// URL returns a key's URL.
func (b Bucket) URL(key string) string { return "s3://" + b.Name + "/" + key }

// Publish lets anyone list and read the bucket.
func (b Bucket) Publish() {
	b.check(b.core.SetBucketPolicy(b.t.Context(), b.Name, `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*",
		"Action": ["s3:GetObject", "s3:ListBucket"], "Resource": ["arn:aws:s3:::`+b.Name+`", "arn:aws:s3:::`+b.Name+`/*"]}]}`))
}

// Put writes an object. Any goroutine may call it.
func (b Bucket) Put(key, content string) {
	_, err := b.core.PutObject(context.Background(), b.Name, key, strings.NewReader(content), int64(len(content)), "", "", minio.PutObjectOptions{DisableContentSha256: true})
	if err != nil {
		b.t.Error(err)
	}
}

// Remove removes an object.
func (b Bucket) Remove(key string) {
	b.check(b.core.RemoveObject(b.t.Context(), b.Name, key, minio.RemoveObjectOptions{}))
}

// Get returns the content of the objects, one after another.
func (b Bucket) Get(keys ...string) string {
	b.t.Helper()
	var content bytes.Buffer
	for _, key := range keys {
		body, _, _, err := b.core.GetObject(b.t.Context(), b.Name, key, minio.GetObjectOptions{})
		b.check(err)
		_, err = io.Copy(&content, body)
		body.Close()
		b.check(err)
	}
	return content.String()
}

// Keys lists the keys that start with prefix.
func (b Bucket) Keys(prefix string) (keys []string) {
	for object := range b.core.ListObjectsIter(b.t.Context(), b.Name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		b.check(object.Err)
		keys = append(keys, object.Key)
	}
	return keys
}

// Uploads counts a key's unfinished uploads.
func (b Bucket) Uploads(key string) int {
	page, err := b.core.ListMultipartUploads(b.t.Context(), b.Name, key, "", "", "", 1000)
	b.check(err)
	return len(page.Uploads)
}
