// Package s3 reads and writes objects by URL, and claims a prefix for one job. Every
// request is tried again while the fault may pass, and ends with its context.
package s3

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/mrstream/mrstream/internal/store"
)

// folderURL returns the one spelling of a URL as a folder: with s3://, and one final slash.
func folderURL(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	return "s3://" + strings.TrimRight(rest, "/") + "/"
}

// checkDestination refuses a URL that a user gave if it can name no object, or if servers
// disagree on which: MinIO takes a//b for a/b in some requests, and not in others.
func checkDestination(url string) error {
	if err := checkURL(url); err != nil || ambiguousFolder(url) == "" {
		return err
	}
	return errAmbiguous(url)
}

// ambiguousFolder returns a URL up to its first empty, . or .. name, or "" if it has none.
func ambiguousFolder(url string) string {
	for _, folder := range store.Parents(folderURL(url)) {
		if strings.HasSuffix(folder, "//") || strings.HasSuffix(folder, "/./") || strings.HasSuffix(folder, "/../") {
			return folder
		}
	}
	return ""
}

func errAmbiguous(url string) error {
	_, key := store.Split(url)
	return fmt.Errorf("%s has an empty, . or .. name in its key, which S3 does not resolve as a disk does; write %s%s",
		url, strings.TrimSuffix(url, "/"+key), path.Clean("/"+key))
}

// checkURL refuses a URL that can name no object. Its error is safe to show, as the URL may not be.
func checkURL(url string) error {
	bucket, key := store.Split(url)
	if strings.Contains(bucket, "@") || strings.Contains(bucket, ":") && strings.Contains(key, "@") {
		return errors.New("an S3 URL cannot hold keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if s3utils.CheckValidBucketName(bucket) != nil || strings.Contains(bucket, ":") {
		return fmt.Errorf("%s does not start with a bucket's name; write s3://bucket/prefix, and name a server with AWS_ENDPOINT_URL", url)
	}
	if s3utils.CheckValidObjectNamePrefix(key) != nil {
		return fmt.Errorf("%s cannot be in S3, where a key is UTF-8 and at most 1,024 bytes long", url)
	}
	return nil
}
