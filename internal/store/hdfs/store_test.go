package hdfs_test

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/mrstream/mrstream/internal/store/hdfs/hdfstest"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/store/storetest"
)

func TestRealClusterIsAStore(t *testing.T) {
	if os.Getenv("MRSTREAM_HDFS_CLUSTER") == "" {
		t.Skip("it needs scripts/hdfs-cluster")
	}
	storetest.Run(t, stores.Set{}, "hdfs:///"+rand.Text())
}

func TestStandInIsAStore(t *testing.T) {
	storetest.Run(t, stores.Set{}, hdfstest.New(t).URL("in"))
}
