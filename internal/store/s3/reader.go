package s3

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/ranged"
)

// A download is of one version of an object.
type download struct{ etag string }

// Open makes no request: a missing object fails the first read. With no etag, the reader
// keeps to the version that it first meets.
func (s Session) Open(url, etag string) *ranged.Reader {
	d := &download{etag}
	return ranged.New(func(from, to int64, use func(ranged.Range) error) error {
		return s.do("read", url, func(c call) error {
			answer, err := d.request(c, from, to)
			if err != nil {
				return err
			}
			return use(answer)
		})
	})
}

// request opens [from, to), or finds that the object ends before it.
func (d *download) request(c call, from, to int64) (none ranged.Range, _ error) {
	var options minio.GetObjectOptions
	options.Set("Range", fmt.Sprintf("bytes=%d-%d", from, to-1))
	if d.etag != "" {
		options.Set("If-Match", `"`+d.etag+`"`)
	}
	body, info, header, err := c.GetObject(c.ctx, c.bucket, c.key, options)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		if info, err = c.StatObject(c.ctx, c.bucket, c.key, minio.StatObjectOptions{}); err != nil {
			return none, err
		}
		if info.Size > from {
			return none, lastingError{store.ErrReplaced}
		}
		return ranged.Range{Size: info.Size}, d.pin(info.ETag)
	}
	if err != nil {
		return none, err
	}
	first, last, size := int64(0), info.Size-1, info.Size
	if sent := header.Get("Content-Range"); sent != "" {
		_, err = fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &size)
	}
	if err != nil || first != from && size != 0 || size < 0 {
		err = lastingError{errors.New("the server did not send the range that was asked for")}
	} else {
		err = d.pin(info.ETag)
	}
	if err != nil || size == 0 {
		body.Close()
		return none, err
	}
	return ranged.Range{Body: body, End: last + 1, Size: size}, nil
}

// pin checks for itself, since a server may ignore If-Match.
func (d *download) pin(etag string) error {
	if d.etag != "" && d.etag != etag {
		return lastingError{store.ErrReplaced}
	}
	d.etag = etag
	return nil
}
