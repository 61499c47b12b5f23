package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAKeyIsStoredOnce(t *testing.T) {
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	var input bytes.Buffer
	for range 2000 {
		fmt.Fprintf(&input, "%x%x\t%x%x\t%d\n", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	}
	if err := os.WriteFile(filepath.Join(folder, "in"), input.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	const hadoop = "streaming -D mrstream.report=report.json -D stream.num.map.output.key.fields=3 " +
		"-D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator " +
		"-D mapreduce.partition.keycomparator.options="
	for i, command := range []string{
		"run in --key 1,2", "run in --key 2", "run in --key 3,1", "run in --sort 2", "run in --sort 2r,1r",
		"run in --sort 3n", "run in --key 1 --sort 3nr", "run in --key 2,1 -r @count",
		hadoop + "-k2,2 -reducer cat", hadoop + "-r -reducer cat", hadoop + "-k2,3r",
	} {
		if strings.HasPrefix(command, "run") {
			command += fmt.Sprint(" --report report.json -o out", i)
		} else {
			command += fmt.Sprint(" -mapper cat -input in -output out", i)
		}
		job := exec.CommandContext(context.Background(), "mrstream", strings.Fields(command)...)
		job.Dir = folder
		if said, err := job.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, said)
		}
		report, err := os.ReadFile(filepath.Join(folder, "report.json"))
		if err != nil {
			t.Fatal(err)
		}
		spilled, err := strconv.Atoi(string(regexp.MustCompile(`"spilled_bytes": *(\d+)`).FindSubmatch(report)[1]))
		if err != nil || spilled == 0 || spilled > input.Len()*12/10 {
			t.Errorf("%s: %d bytes of runs for %d of input; %v", command, spilled, input.Len(), err)
		}
	}
}
