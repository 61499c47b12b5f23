package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/hadoop/site"
	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/hdfs/hdfstest"
)

var first, second = hdfstest.DataNodes[0], hdfstest.DataNodes[1]

// A fixture is a stand-in that hdfs:/// leads to, with the file /in.
type fixture struct {
	*testing.T
	*hdfstest.Cluster
	files
	content []byte
}

func setUp(t *testing.T) fixture {
	f := fixture{t, hdfstest.New(t), files{job: t.Context()}, make([]byte, 7*hdfstest.BlockSize+5)}
	oldTiming, oldClient, oldCopy := timing, sharedClient, maxSpool
	t.Cleanup(func() { timing, sharedClient, maxSpool = oldTiming, oldClient, oldCopy })
	timing.firstPause, timing.longestPause = time.Millisecond, time.Millisecond
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	t.Setenv("HADOOP_USER_NAME", "ada")
	t.Setenv("KRB5CCNAME", "FILE:"+t.TempDir()+"/none")
	c, err := newClient()
	f.must(err)
	c.settings = site.Settings{
		"fs.defaultFS": "hdfs://ha", "dfs.ha.namenodes.ha": "1,2", "fs.s3a.secret.key": "hush",
		"dfs.namenode.http-address.ha.1": f.Addresses["nn1"], "dfs.namenode.http-address.ha.2": f.Addresses["nn2"],
	}
	sharedClient = func() (*client, error) { return c, nil }
	_, _ = rand.NewChaCha8([32]byte{}).Read(f.content)
	f.must(os.WriteFile(f.Root+"/in", f.content, 0o666))
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) wantError(err error, says string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		f.Errorf("error %v, want %q", err, says)
	}
}

func (f fixture) read() error {
	reader, err := f.Open(f.job, "hdfs:///in", "")
	f.must(err)
	defer reader.Close()
	got, err := io.ReadAll(reader)
	if err == nil && !bytes.Equal(got, f.content) {
		f.Errorf("read %d bytes that are not the file's", len(got))
	}
	return err
}

// write leaves either the whole file /out, or nothing.
func (f fixture) write() error {
	f.must(os.RemoveAll(f.Root + "/out"))
	writer, err := f.Create(f.job, "hdfs:///out")
	f.must(err)
	_, _ = io.Copy(writer, struct{ io.Reader }{bytes.NewReader(f.content)}) // Commit returns any error.
	err = writer.Commit()
	got, _ := os.ReadFile(f.Root + "/out")
	if (err == nil) != bytes.Equal(got, f.content) || err != nil && got != nil {
		f.Errorf("wrote %d bytes, error %v", len(got), err)
	}
	return err
}

// on has a handler stand in for the servers or the operations with those names.
func (f fixture) on(handle func(http.ResponseWriter, *http.Request, http.HandlerFunc), names ...string) {
	f.SetHook(func(server string, w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		for _, name := range names {
			if name == server || name == r.URL.Query().Get("op") {
				handle(w, r, serve)
				return
			}
		}
		serve(w, r)
	})
}

func refuse(exception, message string) func(http.ResponseWriter, *http.Request, http.HandlerFunc) {
	return func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		_, _ = io.Copy(io.Discard, r.Body)
		hdfstest.Refuse(w, exception, message)
	}
}

func die(http.ResponseWriter, *http.Request, http.HandlerFunc) { panic(http.ErrAbortHandler) }

// dieMidway takes or sends some of a file first.
func dieMidway(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	r.Body = io.NopCloser(io.LimitReader(r.Body, 5*hdfstest.BlockSize))
	whole := httptest.NewRecorder()
	serve(whole, r)
	if r.Method == http.MethodGet {
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		w.(http.Flusher).Flush()
	}
	panic(http.ErrAbortHandler)
}

func TestOneServerFails(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	for name, disturb := range map[string]func(fixture){
		"a standby":           func(f fixture) { f.on(refuse("StandbyException", "in state standby"), "nn1") },
		"a standby's token":   func(f fixture) { f.on(refuse("SecurityException", "InvalidToken: StandbyException"), "nn1") },
		"a dead NameNode":     func(f fixture) { f.on(die, "nn1") },
		"a dead DataNode":     func(f fixture) { f.on(die, first) },
		"a dying DataNode":    func(f fixture) { f.on(dieMidway, first) },
		"a DataNode's disk":   func(f fixture) { f.on(refuse("IOException", "All datanodes are bad"), first) },
		"servers that freeze": func(f fixture) { timing.stall = time.Second; f.on(hang, "nn1", first) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, do := range []func(fixture) error{fixture.read, fixture.write} {
				f := setUp(t)
				disturb(f)
				f.must(do(f))
				if left, _ := os.ReadDir(f.Root); isUnfinished(left[0].Name()) {
					t.Errorf("%s is left", left[0].Name())
				}
			}
		})
	}
}

func TestFailoverIsWaitedFor(t *testing.T) {
	f := setUp(t)
	var refusals atomic.Int32
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if refusals.Add(1) < 10*firstRounds {
			serve = func(w http.ResponseWriter, _ *http.Request) { hdfstest.Refuse(w, "StandbyException", "") }
		}
		serve(w, r)
	}, "nn1", "nn2")
	f.must(f.read())

	timing.failover = time.Millisecond
	f.on(refuse("StandbyException", ""), "nn1", "nn2")
	f.wantError(f.read(), "no NameNode has been active for 1ms (http://"+f.Addresses["nn2"]+" is on standby")
}

func TestRefusalsAreNamedAtOnce(t *testing.T) {
	for says, handler := range map[string]func(http.ResponseWriter, *http.Request, http.HandlerFunc){
		"no permission (user=ada); ask":  refuse("AccessControlException", "Permission denied: user=ada\n\tat org.apache"),
		"is in safe mode":                refuse("RetriableException", "org.apache.SafeModeException: Cannot create"),
		"a quota in HDFS is used up (/)": refuse("DSQuotaExceededException", "/"),
	} {
		for _, servers := range [][]string{{"nn1", "nn2"}, hdfstest.DataNodes} {
			f := setUp(t)
			var creates atomic.Int32
			f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
				if r.Method == http.MethodPut && creates.Add(1) > 1 {
					t.Errorf("%s: asked again", says)
				}
				handler(w, r, serve)
			}, servers...)
			f.wantError(f.write(), says)
		}
	}
}

func TestWrongServers(t *testing.T) {
	for says, handler := range map[string]func(http.ResponseWriter, *http.Request, http.HandlerFunc){
		"no NameNode answers":             die,
		"does not answer as WebHDFS does": func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) { _, _ = io.WriteString(w, "<html>") },
		"there is no ticket in": func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			w.Header().Set("WWW-Authenticate", "Negotiate")
			w.WriteHeader(http.StatusUnauthorized)
		},
	} {
		f := setUp(t)
		f.on(handler, "nn1", "nn2")
		f.wantError(f.read(), says)
	}
}

func TestAllDataNodesFail(t *testing.T) {
	f := setUp(t)
	f.on(die, first, second)
	f.wantError(f.read(), "blk_1, with bytes 0-100000, is missing: it could not be read from 127.0.0.1, localhost")
	f.wantError(f.write(), "5 tries at DataNodes have failed")
}

func TestBlockWithoutReplicas(t *testing.T) {
	f := setUp(t)
	f.on(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		if r.URL.Query().Get("op") == "OPEN" {
			hdfstest.Refuse(w, "IOException", "No active nodes contain this block")
			return
		}
		_, _ = io.WriteString(w, `{"LocatedBlocks": {"locatedBlocks": [{"block": {"blockId": 7, "numBytes": 9}, "isCorrupt": true}]}}`)
	}, "OPEN", "GET_BLOCK_LOCATIONS")
	f.wantError(f.read(), "blk_7, with bytes 0-9, is missing: no DataNode has it")
}

func TestWriterReadsBackWhatItNoLongerHas(t *testing.T) {
	for _, spool := range []int64{210_000, 250_001, 300_000} {
		f := setUp(t)
		maxSpool = spool
		f.on(dieMidway, first)
		f.must(f.write())
	}
	f := setUp(t)
	maxSpool = 1000
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.Method == http.MethodPut { // It takes the whole file, and stores none of it.
			_, _ = io.Copy(io.Discard, r.Body)
			r.Body = http.NoBody
		}
		dieMidway(w, r, serve)
	}, first)
	f.wantError(f.write(), "cannot be read back")
}

func TestWriterHasAFileClosedToReadItBack(t *testing.T) {
	f := setUp(t)
	maxSpool = 250_001
	var asked atomic.Int32
	f.SetHook(func(server string, w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		switch op := r.URL.Query().Get("op"); {
		case server == first:
			dieMidway(w, r, serve)
		case op == "TRUNCATE":
			asked.Add(1)
			hdfstest.Refuse(w, "AlreadyBeingCreatedException", "the lease is still held")
		case op == "OPEN" && server == second && asked.Load() < 10:
			hdfstest.Refuse(w, "CannotObtainBlockLengthException", "Cannot obtain block length for LocatedBlock")
		default:
			serve(w, r)
		}
	})
	f.must(f.write())
	if asked.Load() != 10 {
		t.Errorf("recovery was asked for %d times", asked.Load())
	}
}

func TestWriterNeedsNoDiskUntilAFailure(t *testing.T) {
	f := setUp(t)
	t.Setenv("TMPDIR", f.Root+"/none")
	f.must(f.write())
	f.on(dieMidway, first)
	f.wantError(f.write(), "set TMPDIR to a folder with room")
}

func TestRealClusterLosesTheDataNodeOfALargeFile(t *testing.T) {
	if os.Getenv("MRSTREAM_HDFS_CLUSTER") == "" {
		t.Skip("it needs scripts/hdfs-cluster")
	}
	defer func(old int64) { maxSpool = old }(maxSpool)
	maxSpool = 24 << 20
	f := fixture{T: t, files: files{job: t.Context()}, content: make([]byte, 48<<20)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(f.content)
	file, err := f.Create(f.job, "hdfs:///in")
	f.must(err)
	_, err = file.Write(f.content[:40<<20])
	f.must(err)
	host := file.(*writer).sending.host
	f.must(exec.CommandContext(f.job, "hdfs-cluster", "--kill", host).Run())
	defer func() { f.must(exec.CommandContext(f.job, "hdfs-cluster", "--start", host).Run()) }()
	_, err = file.Write(f.content[40<<20:])
	f.must(errors.Join(err, file.Commit()))
	f.must(f.read())
}

func TestShortFileIsNotCommitted(t *testing.T) {
	f := setUp(t)
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body[1:]))
		serve(w, r)
	}, first)
	f.wantError(f.write(), "HDFS has 700004 of its 700005 bytes")
}

func TestLostAnswerToARename(t *testing.T) {
	f := setUp(t)
	var renames atomic.Int32
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		serve(w, r)
		if renames.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	}, "RENAME")
	f.must(f.write())
}

func TestFileReplacedAsADataNodeOpensIt(t *testing.T) {
	f := setUp(t)
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.URL.Query().Get("offset") == "700000" {
			_ = os.WriteFile(f.Root+"/new", make([]byte, len(f.content)), 0o666)
			_ = os.Rename(f.Root+"/new", f.Root+"/in")
		}
		serve(w, r)
	}, first)
	if err := f.read(); !errors.Is(err, store.ErrReplaced) {
		t.Errorf("error %v", err)
	}
}

func TestNodeReadsItsOwnReplica(t *testing.T) {
	f := setUp(t)
	f.node = strings.ToUpper(second) + ".example.org"
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		t.Error("a read went to another node")
		serve(w, r)
	}, first)
	f.must(f.read())
	blocks, err := f.Locate(f.job, "hdfs:///in")
	if err != nil || len(blocks) != 8 || blocks[7].End != int64(len(f.content)) {
		t.Errorf("blocks %v, error %v", blocks, err)
	}
}

func TestInterruptEndsAWait(t *testing.T) {
	f := setUp(t)
	f.must(f.read())
	ctx, cancel := context.WithCancel(f.job)
	f.job = ctx
	f.on(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
		cancel()
		hdfstest.Refuse(w, "StandbyException", "")
	}, "nn1", "nn2")
	if err := f.read(); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestTokenReachesTasksAndNoMessage(t *testing.T) {
	f := setUp(t)
	tokens := t.TempDir() + "/tokens"
	f.must(os.WriteFile(tokens, []byte(`{"ha":"hush"}`), 0o600))
	t.Setenv(tokensVariable, tokens)
	f.on(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		if r.URL.Query().Get("delegation") == "hush" {
			serve(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Negotiate")
		w.WriteHeader(http.StatusUnauthorized)
	}, "nn1")
	f.must(f.read())
	given, err := f.Export(f.job)
	settings := string(given.Settings.Files["HADOOP_CONF_DIR/core-site.xml"])
	if err != nil || string(given.Credentials.Files[tokensVariable]) != `{"ha":"hush"}` || given.Settings.Variables["HADOOP_USER_NAME"] != "ada" ||
		strings.Contains(settings, "hush") || !strings.Contains(settings, f.Addresses["nn2"]) {
		t.Errorf("tasks get %s, error %v", given, err)
	}
	f.on(die, first, second)
	if err := f.write(); err == nil || strings.Contains(err.Error(), "hush") {
		t.Errorf("error %v", err)
	}
}
