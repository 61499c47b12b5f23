package memory

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCgroupLimit(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"memory.max": "900\n", "job/memory.max": "300\n", "job/step/memory.max": "max\n",
		"memory/job/memory.limit_in_bytes": "200\n", "memory/free/memory.limit_in_bytes": "9223372036854771712\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]int64{
		"":                           1000,
		"0::/job/step\n":             300,
		"0::/outside/the/container":  900,
		"3:cpu:/\n4:memory:/job\n":   200,
		"3:cpu:/job\n4:memory:/free": 1000,
	} {
		if got := cgroupLimit(root, groups, 1000); got != want {
			t.Errorf("groups %q: limit %d, want %d", groups, got, want)
		}
	}
}
