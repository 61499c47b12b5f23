package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrstream/mrstream/internal/store/faulty"
	"github.com/mrstream/mrstream/internal/store/hdfs/hdfstest"
	"github.com/mrstream/mrstream/internal/store/stores"
)

// describeTree lists the files under a folder, with their content.
func describeTree(folder string) string {
	var all []string
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(folder + "/" + name)
			all = append(all, name+":"+string(content))
		}
		return nil
	})
	return strings.Join(all, " ")
}

// Each operation in turn fails, alone or with all that follow it, as when the job is killed.
func TestRenameCommitFailsAtEveryStep(t *testing.T) {
	const old, fresh = "_SUCCESS: part-00000:old", "_SUCCESS: part-00000:0 part-00001:1"
	hdfs := hdfstest.New(t)
	for _, killed := range []bool{false, true} {
		for step := int32(1); ; step++ {
			in := fmt.Sprint(killed, step)
			c := RenameCommit{Target: Target{Path: hdfs.URL(in + "/out"), Overwrite: true}, Work: hdfs.URL(in + "/work"), Staging: hdfs.URL(in + "/work/parts")}
			files := []File{{c.Staging + "/0", "part-00000"}, {c.Staging + "/1", "part-00001"}}
			for name, content := range map[string]string{c.Path + "/_SUCCESS": "", c.Path + "/part-00000": "old", files[0].Path: "0", files[1].Path: "1"} {
				if err := c.Store.WriteFile(name, []byte(content)); err != nil {
					t.Fatal(err)
				}
			}
			var count atomic.Int32
			c.Store = faulty.Stores(func(string, string) error {
				if n := count.Add(1); n == step || killed && n > step {
					return errors.New("a fault")
				}
				return nil
			})
			identity, err := c.Stage(files)
			if err == nil {
				err = c.Publish()
			}
			output := func() string { return describeTree(hdfs.Root + "/" + in + "/out") }
			if got := output(); err == nil && got != fresh || err != nil && got != old && (!killed || got != "") {
				t.Fatalf("step %d, killed %t: the output is %q, error %v", step, killed, got, err)
			}
			c.Store = stores.Set{}
			if err := c.Recover(); err != nil {
				t.Fatal(err)
			}
			got, work := output(), describeTree(hdfs.Root+"/"+in+"/work")
			if err == nil && (got != fresh || c.Published() != identity) || err != nil && (got != old || work != "parts/0:0 parts/1:1") {
				t.Fatalf("step %d, killed %t: after recovery the output is %q and the work %q, error %v", step, killed, got, work, err)
			}
			if count.Load() < step {
				break
			}
		}
	}
}

func TestRenameCommitReplacesNoRival(t *testing.T) {
	hdfs := hdfstest.New(t)
	c := RenameCommit{Target: Target{Path: hdfs.URL("out")}, Work: hdfs.URL("work"), Staging: hdfs.URL("work/parts")}
	c.Store = faulty.Stores(func(op, name string) error {
		if op == "rename" && name == c.staged() { // After the last check.
			return os.Mkdir(hdfs.Root+"/out", 0o777)
		}
		return nil
	})
	_, err := c.Stage(nil)
	if err == nil {
		err = c.Publish()
	}
	if left := describeTree(hdfs.Root); !errors.Is(err, ErrExists) || left != "" {
		t.Errorf("error %v, and %q is left", err, left)
	}
}
