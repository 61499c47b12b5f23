package s3

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
)

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

type putOptions struct {
	label string
	// replacing is the ETag that the object must have, and fresh says that there must be none.
	replacing string
	fresh     bool
}

func (s Session) put(url string, content *io.SectionReader, how putOptions) error {
	options := minio.PutObjectOptions{DisableContentSha256: true}
	if how.label != "" {
		options.UserMetadata = map[string]string{labelName: how.label}
	}
	if how.fresh {
		options.SetMatchETagExcept("*")
	} else if how.replacing != "" {
		options.SetMatchETag(how.replacing)
	}
	return s.sendBody(url, content, func(c call, body io.Reader, sum string) error {
		_, err := c.PutObject(c.ctx, c.bucket, c.key, body, content.Size(), sum, "", options)
		return err
	})
}

// sendBody gives each attempt the content from its start, and the checksum that the server verifies.
func (s Session) sendBody(url string, content *io.SectionReader, request func(c call, body io.Reader, sum string) error) error {
	digest := md5.New()
	if _, err := io.Copy(digest, content); err != nil {
		return err
	}
	sum := base64.StdEncoding.EncodeToString(digest.Sum(nil))
	return s.do("write", url, func(c call) error {
		body := &loan{content: io.NewSectionReader(content, 0, content.Size())}
		defer body.recall()
		return request(c, body, sum)
	})
}

// A loan is a body that can be taken back: net/http may go on reading one after its
// request has returned, by when the buffer is reused or unmapped.
type loan struct {
	mu      sync.Mutex
	content io.Reader
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.content == nil {
		return 0, fs.ErrClosed
	}
	return l.content.Read(p)
}

func (l *loan) recall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.content = nil
}

// An upload is an object on its way in parts.
type upload struct {
	session Session
	url, id string
	parts   []minio.CompletePart
	size    int64
}

func (u *upload) start() error {
	if u.id != "" {
		return nil
	}
	return u.session.do("write", u.url, func(c call) (err error) {
		u.id, err = c.NewMultipartUpload(c.ctx, c.bucket, c.key, minio.PutObjectOptions{})
		return err
	})
}

func (u *upload) add(etag string, size int64) {
	u.parts, u.size = append(u.parts, minio.CompletePart{PartNumber: len(u.parts) + 1, ETag: etag}), u.size+size
}

func (u *upload) send(content *io.SectionReader) error {
	if err := u.start(); err != nil {
		return err
	}
	return u.session.sendBody(u.url, content, func(c call, body io.Reader, sum string) error {
		options := minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true}
		part, err := c.PutObjectPart(c.ctx, c.bucket, c.key, u.id, len(u.parts)+1, body, content.Size(), options)
		if err == nil {
			u.add(part.ETag, content.Size())
		}
		return err
	})
}

func (u *upload) complete() error {
	return u.session.do("write", u.url, func(c call) error {
		_, err := c.CompleteMultipartUpload(c.ctx, c.bucket, c.key, u.id, u.parts, minio.PutObjectOptions{})
		if c.repeated && minio.ToErrorResponse(err).Code == minio.NoSuchUpload {
			// An earlier attempt may have succeeded, and lost only its answer.
			info, statErr := c.StatObject(c.ctx, c.bucket, c.key, minio.StatObjectOptions{})
			if statErr == nil && info.Size == u.size || statErr != nil && mayPass(statErr) {
				return statErr
			}
		}
		return err
	})
}

// abort has nobody to tell if it fails. Prune has another try.
func (u *upload) abort() {
	if u.id != "" {
		_ = u.session.Cleanup().do("abort", u.url, func(c call) error { return c.AbortMultipartUpload(c.ctx, c.bucket, c.key, u.id) })
	}
}

// S3 starts to answer a copy with 200 OK, so a failure shows only as a result with no ETag.
var errCopyFailed = errors.New("the copy broke off")

// Copy copies an object within the server.
func (s Session) Copy(from, to string) error {
	source, err := s.Stat(from)
	if err != nil {
		return err
	}
	bucket, key := store.Split(from)
	pinned := map[string]string{"x-amz-copy-source-if-match": `"` + source.Version + `"`}
	if source.Size <= sizes.copyPart {
		return s.do("copy to", to, func(c call) error {
			info, err := c.CopyObject(c.ctx, bucket, key, c.bucket, c.key, pinned, minio.CopySrcOptions{}, minio.PutObjectOptions{})
			if err == nil && info.ETag == "" {
				return errCopyFailed
			}
			return err
		})
	}
	u := upload{session: s, url: to}
	for err = u.start(); err == nil && u.size < source.Size; {
		length := min(max(sizes.copyPart, source.Size/int64(sizes.maxParts)+1), source.Size-u.size)
		err = s.do("copy to", to, func(c call) error {
			part, err := c.CopyObjectPart(c.ctx, bucket, key, c.bucket, c.key, u.id, len(u.parts)+1, u.size, length, pinned)
			if err == nil && part.ETag == "" {
				return errCopyFailed
			}
			if err == nil {
				u.add(part.ETag, length)
			}
			return err
		})
	}
	if err == nil {
		err = u.complete()
	}
	if err != nil {
		u.abort()
	}
	return err
}
