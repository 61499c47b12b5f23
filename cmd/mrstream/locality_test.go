package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// These tests need scripts/hdfs-cluster with one replica, inside a cluster of three nodes.

// onItsCluster returns the flags for whichever cluster HDFS is in, and a command that makes n1 unable to take work.
func (f hdfsFolder) onItsCluster() (flags, fillN1 []string) {
	switch cluster := os.Getenv("MRSTREAM_TEST_CLUSTER"); {
	case cluster != "" && strings.HasPrefix(os.Getenv("SLURM_CONF"), cluster):
		return []string{"--executor=slurm"}, []string{"sbatch", "--nodelist=n1", "--exclusive", "--output=/dev/null", "--wrap=sleep 600"}
	case cluster != "" && strings.HasPrefix(os.Getenv("KUBECONFIG"), cluster):
		return []string{"--executor=kubernetes", "--image=" + stockImage, "--tmp-dir=@/tmp"}, []string{"kubectl", "taint", "node", "n1", "others:NoSchedule"}
	}
	f.Skip("run under scripts/test-cluster or scripts/k8s-cluster")
	return nil, nil
}

// placesOfMaps runs a job of one task for each file. It counts the tasks that ran on their file's host,
// by what the scripts say and by the report.
func (f hdfsFolder) placesOfMaps(hosts map[string]string, flags []string) (seen, reported int, nodes map[string]bool) {
	const mapper = `sleep 0.5; echo "$(cat) ${SLURMD_NODENAME:-$(hostname)}"`
	out := f.ends(0, "data-local", append([]string{"run", "@/in", "-m", mapper, "--memory=128M", "--task-memory=128M", "--report=report.json"}, flags...)...)
	nodes = map[string]bool{}
	for line := range strings.Lines(out) {
		name, node, _ := strings.Cut(strings.TrimSpace(line), " ")
		nodes[node] = true
		if hosts[name] == node {
			seen++
		}
	}
	var report struct {
		Steps []struct {
			Local int `json:"maps_data_local"`
		}
	}
	f.must(json.Unmarshal([]byte(f.read("report.json")), &report))
	if lines := strings.Count(out, "\n"); lines != len(hosts) {
		f.Errorf("%d lines from %d files", lines, len(hosts))
	}
	return seen, report.Steps[0].Local, nodes
}

func TestLocality(t *testing.T) {
	f := newHDFSFolder(t)
	flags, fillN1 := f.onItsCluster()
	const files = 21
	// HDFS picks the hosts. Files are written until each has a third, so that every run tests the same.
	hosts, held := map[string]string{}, map[string]int{}
	for i := 0; len(hosts) < files; i++ {
		name := fmt.Sprint("file", i)
		f.must(f.files.WriteFile(f.url("in/"+name), []byte(name+"\n")))
		fields := strings.Fields(f.ends(0, "", "splits", "@/in/"+name))
		host := fields[len(fields)-1]
		if i > 10*files {
			t.Fatalf("HDFS does not spread files: %v", held)
		}
		if held[host]++; held[host] <= files/3 {
			hosts[name] = host
		} else {
			f.must(f.files.Remove(f.url("in/" + name)))
		}
	}
	if seen, reported, _ := f.placesOfMaps(hosts, flags); seen != reported || 10*seen < 9*files {
		t.Errorf("on idle nodes, %d of %d tasks were local, and the report says %d", seen, files, reported)
	}
	f.tool(fillN1[0], fillN1[1:]...)
	if seen, reported, nodes := f.placesOfMaps(hosts, flags); seen != reported || seen < files/3 || nodes["n1"] {
		t.Errorf("with n1 full, %d of %d tasks were local, the report says %d, and they ran on %v", seen, files, reported, nodes)
	}
}
