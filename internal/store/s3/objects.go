package s3

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/system/interrupt"
)

const labelName = "Mrstream"

// Stat describes an object.
func (s Session) Stat(url string) (object store.Info, err error) {
	err = s.do("stat", url, func(c call) error {
		if strings.TrimSpace(c.key) == "" {
			return lastingError{errMissing}
		}
		info, err := c.StatObject(c.ctx, c.bucket, c.key, minio.StatObjectOptions{})
		object = store.Info{Size: info.Size, Version: info.ETag, Label: info.UserMetadata[labelName]}
		return err
	})
	return object, err
}

// List visits the objects whose URLs start with prefix, a page at a time, until visit returns false.
func (s Session) List(prefix string, visit func(store.Entry) bool) error {
	bucket, start := store.Split(prefix)
	asked := start
	if s3utils.IsS3ExpressBucket(bucket) { // A directory bucket lists only whole folders.
		asked = start[:strings.LastIndexByte(start, '/')+1]
	}
	for page := (minio.ListBucketV2Result{IsTruncated: true}); page.IsTruncated; {
		token := page.NextContinuationToken
		err := s.do("list", prefix, func(c call) (err error) {
			page, err = interrupt.Await(c.ctx, func() (minio.ListBucketV2Result, error) {
				return c.ListObjectsV2(c.bucket, asked, "", token, "", 0)
			})
			return err
		})
		if err != nil {
			return err
		}
		for _, info := range page.Contents {
			name, matches := strings.CutPrefix(info.Key, start)
			entry := store.Entry{Name: name, Size: info.Size}
			if info.Size == 0 && (strings.HasSuffix(info.Key, "/") || strings.HasSuffix(info.Key, "_$folder$")) {
				entry.Type = fs.ModeDir // Consoles and EMR mark folders so.
			}
			if matches && !visit(entry) {
				return nil
			}
		}
	}
	return nil
}

// Remove removes objects, a thousand to a request. A missing one is no error.
func (s Session) Remove(urls ...string) error {
	byBucket := map[string][]string{}
	for _, url := range urls {
		bucket, _ := store.Split(url)
		byBucket[bucket] = append(byBucket[bucket], url)
	}
	for _, urls := range byBucket {
		for batch := range slices.Chunk(urls, 1000) {
			if err := s.Cleanup().do("remove", batch[0], func(c call) error { return c.remove(batch) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c call) remove(urls []string) (err error) {
	if len(urls) == 1 {
		return c.RemoveObject(c.ctx, c.bucket, c.key, minio.RemoveObjectOptions{})
	}
	objects := make([]minio.ObjectInfo, len(urls))
	for i, url := range urls {
		_, objects[i].Key = store.Split(url)
	}
	results, err := c.RemoveObjectsWithIter(c.ctx, c.bucket, slices.Values(objects), minio.RemoveObjectsOptions{})
	if err != nil {
		return err
	}
	for result := range results {
		err = cmp.Or(err, result.Err)
	}
	return cmp.Or(err, c.ctx.Err()) // An ended context yields no results.
}

// Prune removes the objects in a folder that are not to be kept, and its unfinished uploads.
func (s Session) Prune(folder string, keep func(name string) bool) error {
	s, folder = s.Cleanup(), folderURL(folder)
	var urls []string
	err := s.List(folder, func(object store.Entry) bool {
		if !keep(object.Name) {
			urls = append(urls, folder+object.Name)
		}
		return true
	})
	if errors.Is(err, errNoBucket) {
		return nil
	}
	if err != nil {
		return err
	}
	s.abortUploads(folder)
	return s.Remove(urls...)
}

// abortUploads frees what a killed job was uploading. Not every key may list uploads,
// and no reader ever sees one, so a failure is let pass.
func (s Session) abortUploads(folder string) {
	bucket, _ := store.Split(folder)
	for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
		key, id := page.NextKeyMarker, page.NextUploadIDMarker
		err := s.do("list", folder, func(c call) (err error) {
			page, err = c.ListMultipartUploads(c.ctx, c.bucket, c.key, key, id, "", 1000)
			return err
		})
		if err != nil {
			return
		}
		for _, left := range page.Uploads {
			(&upload{session: s, url: "s3://" + bucket + "/" + left.Key, id: left.UploadID}).abort()
		}
	}
}
