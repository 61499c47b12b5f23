package local_test

import (
	"testing"

	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/store/storetest"
)

func TestStore(t *testing.T) { storetest.Run(t, stores.Set{}, t.TempDir()) }
