package streaming

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/mrstream/mrstream/internal/engine"
	"github.com/mrstream/mrstream/internal/store/stores"
)

var seeds = flag.Uint64("seeds", 40, "how many random jobs to compare with the model")

// A row is a line's three fields. The second is a number.
type row [3]string

func (r row) number() float64 {
	n, _ := strconv.ParseFloat(r[1], 64)
	return n
}

// modelOrders spell out what each --key and --sort means.
var modelOrders = []struct {
	key, sort string
	partition func(row) string
	compare   func(a, b row) int
}{
	{"", "", func(r row) string { return r[0] }, func(a, b row) int { return cmp.Compare(a[0], b[0]) }},
	{"2,1", "", func(r row) string { return r[1] + "\t" + r[0] }, func(a, b row) int {
		return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0]))
	}},
	{"1", "2n", func(r row) string { return r[0] }, func(a, b row) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a.number(), b.number()))
	}},
	{"2", "1r,2nr", func(r row) string { return r[1] }, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.number(), a.number()), cmp.Compare(a[1], b[1]), cmp.Compare(b[0], a[0]))
	}},
	{"", "1r", func(r row) string { return r[0] }, func(a, b row) int { return cmp.Compare(b[0], a[0]) }},
	// Without a partition function the order is tried with one reducer.
	{"", "2nr", nil, func(a, b row) int { return cmp.Compare(b.number(), a.number()) }},
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomRows(random *rand.Rand, size int) (rows []row) {
	keys, padding := oneOf(random, 1, 30, 1<<30), oneOf(random, 1, 200)
	for size > 0 {
		r := row{
			oneOf(random, "", "\x00", "\x01", "\xff", "a long shared prefix of keys ") + strconv.FormatInt(random.Int64N(int64(keys)), 36),
			fmt.Sprintf(oneOf(random, "%d", "%d.0", "%de-1"), random.IntN(41)-20),
			oneOf(random, "same", strconv.Itoa(len(rows))) + strings.Repeat(".", random.IntN(padding)),
		}
		if random.IntN(8000) == 0 {
			r[2] += strings.Repeat("long", 40_000)
		}
		rows, size = append(rows, r), size-len(r[0])-len(r[1])-len(r[2])-3
	}
	return rows
}

func joinRows(rows []row) []byte {
	var lines []byte
	for _, r := range rows {
		lines = append(append(lines, strings.Join(r[:], "\t")...), '\n')
	}
	return lines
}

// runWithOpenFiles runs a job under a descriptor limit of its own, which sets the merge's fan-in.
func runWithOpenFiles(t *testing.T, job Job, options Options, files stores.Set, openFiles int) error {
	compiled, err := job.compile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	env := options.env()
	compiled.Budget.OpenFiles, env.Store = openFiles, files
	_, err = engine.Run(t.Context(), compiled, env)
	return err
}

func mustWrite(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipBytes(content []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(content)
	w.Close()
	return packed.Bytes()
}

// outputBytes returns a complete output's parts, in order.
func outputBytes(folder string) (all []byte, err error) {
	if _, err := os.Stat(filepath.Join(folder, "_SUCCESS")); err != nil {
		return nil, err
	}
	parts, err := filepath.Glob(filepath.Join(folder, "part-*"))
	for _, part := range parts {
		content, err := os.ReadFile(part)
		if err != nil {
			return nil, err
		}
		all = append(all, content...)
	}
	return all, err
}

func TestAnySettingsGiveTheModelsBytes(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			random, folder := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
			size, tasks := oneOf(random, 0, 100, 20_000, 300_000), oneOf(random, 1, 3, 40)
			if seed%8 == 0 {
				size, tasks = 7<<20, oneOf(random, 1, 2) // A task spills several times.
			}
			rows := randomRows(random, size)
			job := Job{
				Jobs: oneOf(random, 1, 2, 7), Memory: oneOf[int64](random, 12<<20, 12<<20, 256<<20), SplitSize: int64(size/tasks + 1),
				CompressSpills: oneOf(random, false, true), Attempts: oneOf(random, 1, 2), NoSync: true,
				Output: oneOf(random, "", filepath.Join(folder, "out")),
			}
			var stdin, stdout bytes.Buffer
			cut, piped := random.IntN(len(rows)+1), random.IntN(4)
			for i, content := range [][]byte{joinRows(rows[:cut]), joinRows(rows[cut:])} {
				name := filepath.Join(folder, strconv.Itoa(i))
				if random.IntN(3) == 0 {
					name, content = name+".gz", gzipBytes(content)
				}
				if i == piped {
					job.Inputs = append(job.Inputs, "-")
					stdin.Write(content)
				} else {
					job.Inputs = append(job.Inputs, mustWrite(t, name, content))
				}
			}

			step := Step{Mapper: oneOf(random, "", "cat")}
			want := joinRows(rows)
			if seed%5 != 4 {
				order := oneOf(random, modelOrders...)
				step.Key, step.Sort, step.Reducers = order.key, order.sort, 1
				if step.Reducer = oneOf(random, "", "cat", "cat"); step.Reducer != "" {
					step.Combiner = oneOf(random, "", "cat")
				}
				partition := func(row) uint64 { return 0 }
				if order.partition != nil {
					step.Reducers = oneOf(random, 1, 2, 5)
					partition = func(r row) uint64 { return xxhash.Sum64String(order.partition(r)) % uint64(step.Reducers) }
				}
				slices.SortStableFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(partition(a), partition(b)), order.compare(a, b)) })
				want = joinRows(rows)
			}
			job.Steps = []Step{step}
			if piped < 2 {
				job.Memory *= 2 // Half is set aside for whatever decoder the pipe needs.
			}

			openFiles := oneOf(random, 46, 64, 1024)
			err := runWithOpenFiles(t, job, Options{Stdin: &stdin, Stdout: &stdout}, stores.Set{}, openFiles)
			got := stdout.Bytes()
			if err == nil && job.Output != "" {
				got, err = outputBytes(job.Output)
			}
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %d bytes that are not the model's %d, error %v\nopen files %d, job %+v", len(got), len(want), err, openFiles, job)
			}
		})
	}
}

func TestCombinerLeavesSumsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var input bytes.Buffer
	var sums [500]int
	for input.Len() < 5<<20 {
		key, n := random.IntN(len(sums)), random.IntN(1000)
		sums[key] += n
		fmt.Fprintf(&input, "%040d\t%d\n", key, n)
	}
	var want bytes.Buffer
	for key, sum := range sums {
		fmt.Fprintf(&want, "%040d\t%d\n", key, sum)
	}
	const sum = `awk -F'\t' '$1 "" != key { if (NR > 1) print key "\t" sum; key = $1 ""; sum = 0 } { sum += $2 } END { if (NR) print key "\t" sum }'`
	path := mustWrite(t, filepath.Join(t.TempDir(), "in"), input.Bytes())
	for _, splitSize := range []int64{1 << 20, 1 << 30} {
		var got bytes.Buffer
		job := Job{Inputs: []string{path}, SplitSize: splitSize, Memory: 9 << 20, Steps: []Step{{Combiner: sum, Reducer: sum}}}
		compiled, err := job.compile(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		summary, err := engine.Run(t.Context(), compiled, Options{Stdout: &got}.env())
		if err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("split size %d: wrong sums, error %v", splitSize, err)
		}
		if totals := summary.Steps[0].Totals; totals.ReduceIn*10 > totals.MapOut {
			t.Errorf("split size %d: the combiner left %d of %d records", splitSize, totals.ReduceIn, totals.MapOut)
		}
	}
}
