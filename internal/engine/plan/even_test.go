package plan

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/mrstream/mrstream/internal/format"
)

func TestMapsCoverTheInputEvenly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		files := make([]format.File, 1+random.IntN(30))
		var total, largest int64
		for i := range files {
			files[i] = format.File{Path: fmt.Sprint(i), Format: format.Text, Size: 1000 + random.Int64N(1<<random.IntN(24))}
			total, largest = total+files[i].Size, max(largest, files[i].Size)
		}
		how := Splitting{Maps: 1 + random.IntN(20), WholeFiles: random.IntN(3) == 0}
		sources, err := Sources(format.Reader{}, files, how)
		share := total / int64(how.Maps)
		want, most := how.Maps, share*5/4
		if how.WholeFiles {
			want, most = min(want, len(files)), 2*share+largest
		}
		if err != nil || len(sources) != want {
			t.Fatalf("%+v of %d files: %d tasks, error %v", how, len(files), len(sources), err)
		}
		file, at := 0, int64(0)
		for _, source := range sources {
			if source.Size() > most {
				t.Fatalf("%+v: a task has %d bytes, for a share of %d", how, source.Size(), share)
			}
			for _, split := range source.Splits {
				if split.File.Path != files[file].Path || split.Start != at || how.WholeFiles && split.Length != split.File.Size {
					t.Fatalf("%+v: %+v follows byte %d of file %d", how, split, at, file)
				}
				if at += split.Length; at == files[file].Size {
					file, at = file+1, 0
				}
			}
		}
		if file != len(files) {
			t.Fatalf("%+v: only %d of %d files are read", how, file, len(files))
		}
	}
}
