package sortspill_test

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/mrstream/mrstream/sortspill"
)

func Example() {
	folder, err := os.MkdirTemp("", "runs")
	check(err)
	defer os.RemoveAll(folder)
	create := func() (string, io.WriteCloser, error) {
		file, err := os.CreateTemp(folder, "run")
		if err != nil {
			return "", nil, err
		}
		return file.Name(), file, nil
	}

	buffer, err := sortspill.NewBuffer(16<<20, 1, nil)
	check(err)
	defer buffer.Close()
	spiller := sortspill.Spiller{Buffer: buffer, Create: create}
	check(spiller.Add([]sortspill.Record{
		{Key: []byte("pear"), Value: []byte("3")},
		{Key: []byte("fig"), Value: []byte("1")},
		{Key: []byte("fig"), Value: []byte("1")},
	}))
	check(spiller.Flush())

	options := sortspill.MergeOptions{
		Memory: 16 << 20, FanIn: 100, Create: create, Remove: os.Remove,
		Open: func(name string) (sortspill.File, error) { return os.Open(name) },
	}
	check(sortspill.Merge(spiller.Runs, 0, options, func(key, value []byte, count int, _ bool) error {
		_, err := fmt.Printf("%s %s, %d times\n", key, value, count)
		return err
	}))
	// Output:
	// fig 1, 2 times
	// pear 3, 1 times
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
