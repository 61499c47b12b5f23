package compile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mrstream/mrstream/internal/format"
	"github.com/mrstream/mrstream/internal/store/stores"
	"github.com/mrstream/mrstream/internal/text"
)

// validate refuses job settings that are out of range or contradict each other.
func (j Job) validate() error {
	switch {
	case min(int64(j.Jobs), j.Memory, j.TaskMemory, j.SplitSize, j.MaxRecord, int64(j.Attempts), int64(j.Timeout), int64(j.SkipBadRecords), int64(j.SkipBadFiles),
		int64(j.SplitLines), int64(j.RouteBy), int64(j.CSVSkipLines), j.RecordLength) < 0:
		return errors.New("a count, size or time is negative")
	case j.MaxRecord > largestMaxRecord:
		return fmt.Errorf("--max-record can be at most %s", text.Size(largestMaxRecord))
	case len(j.RecordDelimiter) > format.MaxDelimiter:
		return fmt.Errorf("--record-delimiter can be at most %s long", text.Size(format.MaxDelimiter))
	case j.Resume && j.Restart:
		return errors.New("--resume uses kept work and --restart discards it; give only one")
	case j.Destination() == "" && j.Resume:
		return errors.New("--resume needs -o or --output-file: a job that prints to stdout keeps no work to resume")
	case j.Destination() == "" && j.Overwrite:
		return errors.New("--overwrite needs -o or --output-file, the output to replace")
	case !stores.TraitsOf(j.Cache).OnThisMachine || stores.HasUnknownScheme(j.Cache):
		return errors.New("--cache takes a folder on this machine, not a URL")
	case j.Output == "-":
		return errors.New("-o names a folder; to print the results, leave it out")
	}
	for _, path := range []string{j.Destination(), j.TmpDir} {
		if err := checkDestination(path); err != nil {
			return err
		}
	}
	for _, pair := range j.Env {
		name, _, ok := strings.Cut(pair, "=")
		if !ok || name == "" || strings.ContainsRune(pair, 0) {
			return fmt.Errorf("--env %s: write it as NAME=value", pair)
		}
		if len(pair) > maxVariable {
			return fmt.Errorf("--env %s is over the 128 KiB that one variable can hold; pass the value in a file", name)
		}
	}
	return nil
}

// validateShip refuses the same paths under every executor, so that a job that runs here runs on a cluster.
func (j Job) validateShip() error {
	here, _ := os.Getwd() // Without it, no absolute path passes.
	for _, path := range j.Ship {
		info, err := os.Stat(path)
		fromHere, _ := filepath.Rel(here, path)
		switch {
		case err != nil:
			return fmt.Errorf("--ship takes files and folders on this machine: %w", err)
		case !info.IsDir() && !info.Mode().IsRegular():
			return fmt.Errorf("--ship %s is neither a file nor a folder", path)
		case filepath.IsAbs(path) && !filepath.IsLocal(fromHere):
			return fmt.Errorf("--ship %s: tasks find a shipped file by its path from the current folder; give such a path, or link the file here with ln -s and ship the link", path)
		}
	}
	return nil
}

func checkDestination(path string) error {
	if stores.HasUnknownScheme(path) {
		return fmt.Errorf("an output and --tmp-dir take paths on this machine and %s URLs, not other URLs", stores.Schemes())
	}
	return stores.CheckDestination(path)
}
