package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/mrstream/mrstream/"

// layers lists the packages from the top down. One may import only from a later line.
var layers = []string{
	"cmd/mrstream",
	"internal/cli",
	"internal/hadoop internal/hadoop/fsshell internal/hadoop/home internal/report",
	"internal/hadoop/joblog",
	"internal/hadoop/namespace",
	"internal/hadoop/glob",
	"streaming",
	"internal/compile internal/check",
	"internal/executor/slurm internal/executor/kubernetes", // Above the engine, which must not know of them.
	"internal/executor/batch",
	"internal/engine internal/replay",
	"internal/engine/attempts internal/engine/cache internal/engine/held internal/engine/ledger internal/engine/printer",
	"internal/executor internal/engine/plan internal/engine/workdir",
	"internal/task",
	"internal/shuffle internal/format internal/format/output internal/engine/commit internal/task/stage",
	"internal/format/seqfile internal/format/parquet internal/shuffle/keyfield internal/shuffle/fold internal/shuffle/fieldsel internal/task/deps",
	"internal/shuffle/order",
	"internal/shuffle/fields",
	"internal/format/record internal/format/codec internal/task/tally",
	"pipes sortspill partitioner", // On one line, so they know nothing of each other.
	"internal/format/writable internal/store/faulty internal/store/storetest",
	"internal/store/stores",
	"internal/store/s3/s3test internal/store/hdfs/hdfstest",
	"internal/store/local internal/store/s3 internal/store/hdfs",
	"internal/store/ranged internal/hadoop/site",
	"internal/store",
	"internal/memory",
	"internal/system/interrupt",
	"internal/system/bug internal/system/program internal/system/release internal/text/secret internal/text",
}

func TestImportsPointDown(t *testing.T) {
	const root = "../.."
	rank := map[string]int{}
	for i, layer := range layers {
		for name := range strings.FieldsSeq(layer) {
			rank[name] = i + 1
		}
	}
	imports := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := strings.TrimPrefix(filepath.Dir(path), root+"/")
		if rank[from] == 0 && file.Name.Name != "main" {
			t.Errorf("%s has no place in layers", from)
			return fs.SkipDir
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if to, ours := strings.CutPrefix(imported, module); ours {
				if imports++; rank[to] != 0 && rank[to] <= rank[from] {
					t.Errorf("%s imports %s, which is not below it", path, to)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("saw %d imports, error %v", imports, err)
	}
}
