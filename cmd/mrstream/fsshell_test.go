package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The transcript has commands of hadoop fs, each with what Hadoop 3.4.2 printed for it.
const transcript = "testdata/fsshell/transcript.txt"

var recordTranscript = flag.Bool("record-fs", false, "have TestHadoopFSIsAsRecorded rewrite the transcript")

func TestHadoopFSOnTheFolder(t *testing.T) {
	t.Parallel()
	s := newShellSession(t, "localhost:9000")
	s.compare(s.runOurs("HADOOP_CONF_DIR="))
}

// The tests that follow need scripts/hdfs-cluster --replication 1 --block-size 134217728, and take turns.

func TestHadoopFSOnRealHDFS(t *testing.T) {
	s := newClusterSession(t)
	s.compare(s.runOurs())
}

func TestHadoopFSIsAsRecorded(t *testing.T) {
	s := newClusterSession(t)
	results := t.TempDir()
	source, _ := filepath.Abs("testdata/fsshell/Shell.java")
	var lines []string
	for _, command := range s.commands {
		lines = append(lines, strings.Join(s.words(command), "\t"))
	}
	java := exec.Command("hadoop-java", source, results)
	java.Dir, java.Stdin = s.local, strings.NewReader(strings.Join(lines, "\n"))
	if said, err := java.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	var entries []string
	for i, command := range s.commands {
		read := func(kind string) string {
			content, err := os.ReadFile(fmt.Sprintf("%s/%d.%s", results, i, kind))
			s.check(err)
			return string(content)
		}
		entries = append(entries, s.entry(command, read("out"), read("err"), read("status")))
	}
	if *recordTranscript {
		s.check(os.WriteFile(transcript, []byte("$ "+strings.Join(entries, "$ ")), 0o666))
		return
	}
	s.compare(entries)
}

func TestHadoopFSUsesTheTrash(t *testing.T) {
	s := newClusterSession(t)
	script := exec.Command("sh", "-ec", `
		cp -r "$HADOOP_CONF_DIR" conf
		sed -i 's#</configuration>#<property><name>fs.trash.interval</name><value>60</value></property>&#' conf/core-site.xml
		export HADOOP_CONF_DIR=conf PATH=$0:$PATH
		hadoop fs -mkdir /t
		for name in a b; do
			hadoop fs -put books/$name.txt /t/f
			hadoop fs -rm /t/f
		done
		hadoop fs -put big /t/f
		hadoop fs -rm -skipTrash /t/f
		hadoop fs -rm -r /user/root || echo kept
		hadoop fs -cat '.Trash/Current/t/f*'
		hadoop fs -stat %a .Trash
		hadoop fs -rm -r .Trash`, s.bin)
	script.Dir = s.local
	said, err := script.CombinedOutput()
	const moved = `.* INFO fs.TrashPolicyDefault: Moved: 'hdfs://nn1:8020/t/f' to trash at: hdfs://nn1:8020/user/root/.Trash/Current/t/f`
	want := `^` + moved + `\n` + moved + `\d+\nDeleted /t/f\nrm: .* contains the trash.*\nkept\none two\nthree four five\n700\nDeleted .Trash\n$`
	if err != nil || !regexp.MustCompile(want).Match(said) {
		t.Errorf("error %v:\n%s", err, said)
	}
}

func TestHadoopFSRemovesOnlyWhatHadoopWould(t *testing.T) {
	s := newClusterSession(t)
	script := exec.Command("sh", "-ec", `
		export PATH=$0:$PATH
		hadoop fs -mkdir /victim
		hadoop fs -rm -r ../../../victim //victim || echo refused
		hadoop fs -D fs.trash.interval=60 -rm -r /victim
		hadoop fs -rm -r .Trash`, s.bin)
	script.Dir = s.local
	said, err := script.CombinedOutput()
	const want = `^rm: .* above the root\nrm: .* one slash.*\nrefused\n.* Moved: 'hdfs://nn1:8020/victim' to trash .*\nDeleted .Trash\n$`
	if err != nil || !regexp.MustCompile(want).Match(said) {
		t.Errorf("error %v:\n%s", err, said)
	}
}

type shellSession struct {
	*testing.T
	server, local, bin string
	commands, recorded []string
}

func (s *shellSession) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newClusterSession(t *testing.T) *shellSession {
	if os.Getenv("MRSTREAM_HDFS_CLUSTER") == "" {
		t.Skip("needs scripts/hdfs-cluster")
	}
	s := newShellSession(t, "nn1:8020")
	s.check(exec.Command("sh", "-c", `"$0" fs -rm -r -f /t /user/root && "$0" fs -mkdir -p /user/root`, s.bin+"/hadoop").Run())
	return s
}

func newShellSession(t *testing.T, server string) *shellSession {
	s := &shellSession{T: t, server: server}
	top, err := filepath.EvalSymlinks(t.TempDir())
	s.check(err)
	s.local, s.bin = top+"/local", top+"/home/bin"
	for name, content := range map[string]string{
		"books/a.txt": "one two\n", "books/b.txt": "three four five\n", "books/_skip": "", "books/sub/c.txt": "six\n", "big": strings.Repeat("x", 1536),
		"local.xml": "<configuration><property><name>fs.defaultFS</name><value>file:///</value></property></configuration>",
	} {
		path := filepath.Join(s.local, name)
		s.check(cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
	}
	s.check(exec.Command("mrstream", "hadoop-home", top+"/home").Run())
	content, err := os.ReadFile(transcript)
	s.check(err)
	s.recorded = regexp.MustCompile(`(?m)^\$ `).Split(string(content), -1)[1:]
	for _, entry := range s.recorded {
		command, _, _ := strings.Cut(entry, "\n")
		s.commands = append(s.commands, command)
	}
	return s
}

func (s *shellSession) words(command string) (words []string) {
	command = strings.NewReplacer("SERVER", s.server, "LOCAL", s.local).Replace(command)
	for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(command, -1) {
		words = append(words, strings.Trim(word, "'"))
	}
	return words
}

func (s *shellSession) runOurs(env ...string) (entries []string) {
	for _, command := range s.commands {
		var stdout, stderr bytes.Buffer
		// The modes in the transcript are those of this umask.
		run := exec.Command("sh", append([]string{"-c", `umask 022; exec "$0" fs "$@"`, s.bin + "/hadoop"}, s.words(command)...)...)
		run.Dir, run.Env = s.local, append(os.Environ(), env...)
		run.Stdin, run.Stdout, run.Stderr = strings.NewReader("from stdin\n"), &stdout, &stderr
		if err := run.Run(); run.ProcessState == nil {
			s.Fatal(err)
		}
		entries = append(entries, s.entry(command, stdout.String(), stderr.String(), fmt.Sprint(run.ProcessState.ExitCode())))
	}
	return entries
}

var (
	shownTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d`)
	seconds   = regexp.MustCompile(`TIME:\d\d`)
)

// entry leaves out what differs between runs, and after a usage error all but its first line.
func (s *shellSession) entry(command, stdout, stderr, status string) string {
	if status == "255" {
		stderr = stderr[:strings.IndexByte(stderr, '\n')+1]
	}
	said := stdout
	for line := range strings.Lines(stderr) {
		said += "stderr: " + line
	}
	me, err := user.Current()
	s.check(err)
	said = strings.NewReplacer(s.server, "SERVER", s.local, "LOCAL", " "+me.Username+" ", " USER ").Replace(said)
	said = seconds.ReplaceAllString(shownTime.ReplaceAllString(said, "TIME"), "TIME:SS")
	if status != "0" {
		said += "status " + status + "\n"
	}
	return command + "\n" + said
}

func (s *shellSession) compare(entries []string) {
	for i, got := range entries {
		if got != s.recorded[i] {
			s.Errorf("got\n$ %swant\n$ %s", got, s.recorded[i])
		}
	}
	s.Logf("compared %d commands", len(entries))
}
