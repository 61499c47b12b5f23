package s3_test

import (
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/s3/s3test"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/store/storetest"
)

func TestS3Store(t *testing.T) { storetest.Run(t, stores.Set{}, s3test.NewBucket(t).URL("in")) }

// The wrapper must offer just those optional interfaces that S3 has.
func TestS3StoreInAWrapper(t *testing.T) {
	storetest.Run(t, faulty.Stores(func(string, string) error { return nil }), s3test.NewBucket(t).URL("in"))
}
