package slurm

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/executor/batch"
)

func TestTheMemoryThatIsAskedFor(t *testing.T) {
	for _, c := range []struct {
		option, nodes, settings string
		budget                  int64
		refused                 bool
		want                    string
	}{
		{option: "--mem-bind=local", nodes: "8000", budget: 512 << 20, want: "[--mem=1536M]"},
		{option: "--mem=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{option: "--mem-per-cpu=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{option: "--mem-per-gpu=1G", nodes: "8000", budget: 1 << 30, want: "[]"},
		{nodes: "1", budget: 4 << 30, want: "[]"},
		{nodes: "2000", budget: 1 << 30, want: "[--mem=2000M]"},
		{nodes: "900\n500", budget: 1 << 30, want: "[--mem=900M]"},
		{nodes: "8000", settings: "MaxMemPerNode = 1500", budget: 1 << 30, want: "[--mem=1500M]"},
		{nodes: "8000", budget: 1 << 30, refused: true, want: "[--mem=2048M]"},
		{budget: 1 << 30, refused: true, want: "[--mem=2048M]"},
		{nodes: "8000", budget: 100 << 30, refused: true, want: "[--mem=103424M] rejected"},
	} {
		s := newStandIn(t, Options{Sbatch: []string{cmp.Or(c.option, "--qos=x")}})
		s.answers["%m"], s.answers["scontrol"] = c.nodes, c.settings
		if _, err := s.Limits(t.Context()); err != nil {
			t.Fatal(err)
		}
		s.calls, s.refuse = nil, func(line string) error {
			if c.refused && strings.Contains(line, "--mem=") {
				return batch.Complaint("sbatch: error: Memory specification can not be satisfied")
			}
			return nil
		}
		_, err := s.submit(1, c.budget)
		got := fmt.Sprint(regexp.MustCompile(`--mem=\d+M`).FindAllString(s.calls[0], -1))
		if err != nil {
			got += " rejected"
		}
		if got != c.want {
			t.Errorf("%+v: got %s (%v)", c, got, err)
		}
	}
	t.Setenv("SBATCH_MEM_PER_CPU", "1G")
	if got, _ := (Options{}).memoryRequest(1, 0); got != nil {
		t.Errorf("got %q beside SBATCH_MEM_PER_CPU", got)
	}
}

func TestTaskMemoryIsAskedForInFull(t *testing.T) {
	got, optional := Options{ScriptMemory: 8 << 30}.memoryRequest(512<<20, 4<<30)
	if fmt.Sprint(got) != "[--mem=8704M]" || optional {
		t.Errorf("got %q, optional %v", got, optional)
	}
}

func TestOptionsThatAreRefused(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for word, want := range map[string]string{
		"--array=1-2": "--array cannot", "--out=x": "--output cannot", "-ofile": "--output cannot", "-HW": "--wait cannot",
		"--export=NONE": "--export cannot", "high": "not an option", "--qos high": "not an option", "--": "not an option",
		"--qos=high": "needs sbatch", "--exclude=n1": "needs sbatch", "--wait-all-nodes=1": "needs sbatch", "-pa": "needs sbatch", "--comment=a b": "needs sbatch",
	} {
		if err := (Options{Sbatch: []string{word}}).Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", word, err, want)
		}
	}
}

func TestSbatchClustersMayNameOnlyThisCluster(t *testing.T) {
	scontrol := func(context.Context, []string, string, ...string) (string, error) {
		return "ClusterName             = here\n", nil
	}
	for value, allowed := range map[string]bool{"": true, "here": true, "other": false, "here,other": false, "all": false} {
		t.Setenv("SBATCH_CLUSTERS", value)
		if err := checkCluster(scontrol); (err == nil) != allowed {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestPlacementKeepsTheUsersOwnChoiceOfNodes(t *testing.T) {
	for _, c := range []struct {
		given string
		array batch.Array
		want  string
	}{
		{"--qos=high", batch.Array{}, ""},
		{"--qos=high", batch.Array{Node: "n1"}, "--nodelist=n1"},
		{"--qos=high", batch.Array{Avoid: []string{"n1", "n2"}}, "--exclude=n1,n2"},
		{"-xn[7-9]", batch.Array{Avoid: []string{"n1"}}, "--exclude=n[7-9],n1"},
		{"--nodelist=n3", batch.Array{Node: "n1"}, ""},
		{"-wn3", batch.Array{Avoid: []string{"n3"}}, ""},
	} {
		if got := strings.Join(Options{Sbatch: []string{c.given}}.placement(c.array), " "); got != c.want {
			t.Errorf("%s and %+v give %q, want %q", c.given, c.array, got, c.want)
		}
	}
}
