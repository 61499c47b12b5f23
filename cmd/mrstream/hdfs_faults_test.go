package main

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests disturb the whole cluster, so none is parallel.

// disturbJob calls disturb while six tasks are each in the middle of reading a file and of writing one.
func (f hdfsFolder) disturbJob(disturb func()) {
	f.Helper()
	f.both("in", s3Lines(400_000))
	job := []string{"--maps", "6", "--jobs", "6", "--attempts", "1"}
	f.ends(0, "", slices.Concat([]string{"run", "in", "-o", "local", "-m", "cat"}, job)...)
	started := f.launch(slices.Concat([]string{"run", "@/in", "-o", "@/out", "-m", "head -c 1500000; " + f.held() + "; cat"}, job)...)
	f.awaitHeld(6)
	disturb()
	f.write("go", "")
	f.expect(started, 0, "")
	f.tool("real-hdfs", "dfs", "-get", f.root+"/out", "got")
	f.expectAsLocal(f.tree("got"))
	f.expectNames("", "in out")
}

func (f hdfsFolder) killDaemon(name string) {
	f.tool("hdfs-cluster", "--kill", name)
	f.Cleanup(func() { f.tool("hdfs-cluster", "--start", name) })
}

func TestHDFSDataNodeDiesInMidJob(t *testing.T) {
	f := newHDFSFolder(t)
	f.must(f.files.MkdirAll(f.url("in-coded")))
	f.tool("real-hdfs", "ec", "-setPolicy", "-path", f.root+"/in-coded")
	coded := hdfsFolder{jobFolder: newJobFolder(t), root: f.root + "/in-coded"}
	coded.both("in", s3Lines(100_000))
	f.root += "/plain"
	f.disturbJob(func() { f.killDaemon("n2") })
	if coded.ends(0, "", "cat", "@/in") != coded.read("in") {
		t.Error("an erasure-coded file reads differently without one of its DataNodes")
	}
	f.killDaemon("n3")
	job := f.launch("run", "@/in", "-m", "wc -l")
	if job.Wait() == nil {
		t.Fatal("a job has read blocks that no DataNode has")
	}
	f.expectMatch(job, job.ProcessState.ExitCode(), `/in: the block blk_\d+, with bytes \d+-\d+, is missing: it could not be read from n2, n3`)
}

func TestHDFSRefusalsAreNamed(t *testing.T) {
	f := newHDFSFolder(t)
	f.both("in", s3Lines(200_000))
	f.with("HADOOP_USER_NAME=bob").ends(2, `HDFS gives no permission (user=bob, access=WRITE, inode="`+f.root, "run", "@/in", "-m", "touch ran", "-o", "@/out")

	f.tool("real-hdfs", "dfsadmin", "-safemode", "enter")
	job := f.launch("run", "@/in", "-m", "touch ran", "-o", "@/out")
	_ = job.Wait()
	f.tool("real-hdfs", "dfsadmin", "-safemode", "leave")
	f.expect(job, 2, "the NameNode is in safe mode")
	if f.exists("ran") {
		t.Error("a task ran")
	}

	f.must(f.files.MkdirAll(f.url("small")))
	f.tool("real-hdfs", "dfsadmin", "-setSpaceQuota", "5m", f.root+"/small")
	f.ends(1, "a quota in HDFS is used up (The DiskSpace quota of "+f.root+"/small", "run", "in", "-m", "cat", "--maps", "1", "-o", "@/small/out")
}

// The TestSecureHDFS tests need hdfs-cluster --kerberos --two-namenodes --tls.
func newSecureHDFSFolder(t *testing.T) hdfsFolder {
	if os.Getenv("KRB5_KDC_PROFILE") == "" {
		t.Skip("it needs scripts/hdfs-cluster --kerberos --two-namenodes --tls")
	}
	return newHDFSFolder(t)
}

func TestSecureHDFSFailsOverInMidJob(t *testing.T) {
	f := newSecureHDFSFolder(t)
	f.disturbJob(func() {
		f.tool("hdfs-cluster", "--kill", "nn1")
		f.write("go", "") // The tasks meet a cluster that has no active NameNode.
		f.tool("hdfs-cluster", "--activate", "nn2")
	})
	f.tool("hdfs-cluster", "--start", "nn1")
	for _, server := range []string{"hdfs://test", "hdfs://nn1:8020", "swebhdfs://test", "swebhdfs://nn2"} {
		f.ends(0, "", "splits", server+f.root+"/in")
	}
}

func TestSecureHDFSTickets(t *testing.T) {
	f := newSecureHDFSFolder(t)
	f.both("in", "a\n")
	keytab, alice := os.Getenv("MRSTREAM_HDFS_CLUSTER")+"/keytab", f.with("KRB5CCNAME="+f.path("alice"), "HADOOP_USER_NAME=root")
	alice.ends(2, "there is no ticket in "+f.path("alice")+"; run kinit", "cat", "@/in")
	f.with("KRB5CCNAME=KCM:").ends(2, "cannot read a KCM: ticket cache", "cat", "@/in")
	f.with("SSL_CERT_FILE=").ends(2, "set SSL_CERT_FILE", "cat", "@/in")

	alice.tool("kinit", "-kt", keytab, "alice")
	if got := alice.ends(0, "", "cat", "@/in"); got != "a\n" {
		t.Errorf("alice reads %q", got)
	}
	alice.ends(2, "no permission (user=alice", "run", "@/in", "-m", "cat", "-o", "@/out")

	f.write("alice", f.read("alice")[:40])
	alice.ends(2, "; run kinit", "cat", "@/in")
	alice.tool("kinit", "-l", "2s", "-kt", keytab, "alice")
	time.Sleep(3 * time.Second)
	job := alice.launch("cat", "@/in")
	f.expect(job, 2, "expired at")
	if strings.Contains(job.stderr.String(), "delegation=") {
		t.Errorf("an address is shown: %s", &job.stderr)
	}
}

// This one needs that cluster inside k8s-cluster. The pods have no ticket, configuration or certificate of their own.
func TestPodsUseSecureHDFS(t *testing.T) {
	f, pods := newSecureHDFSFolder(t), newKubeFolder(t)
	f.both("in", s3Lines(20_000))
	job := s3Jobs["side files"]
	f.ends(0, "", slices.Concat([]string{"run", "in", "-o", "local"}, job)...)
	f.with(pods.env...).ends(0, "", onKubernetes(slices.Concat([]string{"@/in", "-o", "@/out"}, job)...)...)
	f.expectAsLocal(f.stored("out"))
	f.expectNames("", "in out tmp")
	f.expectNames("tmp", "")
	pods.expectTidy()
}
