// Package hdfstest has a stand-in for HDFS, for tests that run without Hadoop.
package hdfstest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// BlockSize is that of every file. Both DataNodes have every block.
const BlockSize = 100_000

// DataNodes are the host names of the two DataNodes. The first is offered unless it is excluded.
var DataNodes = []string{"127.0.0.1", "localhost"}

// A Hook sees each request first, with the name of its server: nn1, nn2 or one of DataNodes.
// It may answer by itself, or call serve.
type Hook func(server string, w http.ResponseWriter, r *http.Request, serve http.HandlerFunc)

// A Cluster is two NameNodes, both active, and two DataNodes. Its files are those in Root.
type Cluster struct {
	Root string
	// Addresses has each server's HOST:PORT.
	Addresses map[string]string

	hook     atomic.Value
	renaming sync.Mutex
}

// New starts a cluster that ends with the test.
func New(t *testing.T) *Cluster {
	c := &Cluster{Root: t.TempDir(), Addresses: map[string]string{}}
	c.SetHook(nil)
	for _, name := range append([]string{"nn1", "nn2"}, DataNodes...) {
		serve, host := c.nameNode, "127.0.0.1"
		if slices.Contains(DataNodes, name) {
			serve, host = c.dataNode, name
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if hook := c.hook.Load().(Hook); hook != nil {
				hook(name, w, r, serve)
			} else {
				serve(w, r)
			}
		}))
		t.Cleanup(server.Close)
		c.Addresses[name] = strings.Replace(server.URL, "http://127.0.0.1", host, 1)
	}
	return c
}

// URL names a file through the first NameNode alone, and so needs no configuration.
func (c *Cluster) URL(name string) string { return "webhdfs://" + c.Addresses["nn1"] + "/" + name }

// SetHook replaces the hook. Nil removes it.
func (c *Cluster) SetHook(hook Hook) { c.hook.Store(hook) }

// Refuse answers as a server does with a Java exception.
func Refuse(w http.ResponseWriter, exception, message string) {
	w.WriteHeader(http.StatusForbidden)
	answer(w, object{"RemoteException": object{"exception": exception, "message": message}})
}

type object = map[string]any

func answer(w http.ResponseWriter, content object) { _ = json.NewEncoder(w).Encode(content) }

func report(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		Refuse(w, "FileNotFoundException", err.Error())
	case errors.Is(err, fs.ErrExist):
		Refuse(w, "FileAlreadyExistsException", err.Error())
	case err != nil:
		Refuse(w, "IOException", err.Error())
	}
}

func (c *Cluster) local(r *http.Request) string {
	return filepath.Join(c.Root, strings.TrimPrefix(r.URL.Path, "/webhdfs/v1"))
}

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	return n
}

func status(name string, info fs.FileInfo) object {
	described := object{
		"pathSuffix": name, "type": "FILE", "length": info.Size(), "blockSize": BlockSize, "permission": fmt.Sprintf("%o", info.Mode().Perm()),
		"fileId": info.Sys().(*syscall.Stat_t).Ino, "modificationTime": info.ModTime().UnixNano(),
	}
	if info.IsDir() {
		described["type"], described["length"], described["blockSize"] = "DIRECTORY", 0, 0
	}
	return described
}

func (c *Cluster) nameNode(w http.ResponseWriter, r *http.Request) {
	path, query := c.local(r), r.URL.Query()
	info, err := os.Stat(path)
	switch op := query.Get("op"); {
	case op == "MKDIRS":
		err = os.MkdirAll(path, 0o777)
	case op == "DELETE":
		err = os.RemoveAll(path)
	case op == "CREATE", op == "OPEN" && err == nil:
		node := DataNodes[0]
		if strings.Contains(query.Get("excludedatanodes"), node) {
			node = DataNodes[1]
		}
		http.Redirect(w, r, "http://"+c.Addresses[node]+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		return
	case err != nil:
	case op == "GETFILESTATUS":
		answer(w, object{"FileStatus": status("", info)})
	case op == "LISTSTATUS_BATCH":
		err = list(w, path, query.Get("startAfter"))
	case op == "RENAME":
		err = c.rename(path, filepath.Join(c.Root, query.Get("destination")), query.Get("renameoptions"))
	case op == "GET_BLOCK_LOCATIONS":
		locate(w, number(r, "offset"), number(r, "length"), info.Size())
	}
	report(w, err)
}

// list sends two entries at a time.
func list(w http.ResponseWriter, folder, after string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var later []object
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() > after {
			later = append(later, status(entry.Name(), info))
		}
	}
	sent := later[:min(2, len(later))]
	answer(w, object{"DirectoryListing": object{"remainingEntries": len(later) - len(sent), "partialListing": object{"FileStatuses": object{"FileStatus": sent}}}})
	return nil
}

func (c *Cluster) rename(from, to, option string) error {
	c.renaming.Lock()
	defer c.renaming.Unlock()
	if _, err := os.Stat(to); err == nil && option == "NONE" {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// locate sends at most three blocks.
func locate(w http.ResponseWriter, offset, length, size int64) {
	var blocks, replicas []object
	for _, host := range DataNodes {
		replicas = append(replicas, object{"hostName": host, "name": host + ":9866"})
	}
	for at := offset - offset%BlockSize; at < min(offset+length, size) && len(blocks) < 3; at += BlockSize {
		blocks = append(blocks, object{"startOffset": at, "locations": replicas, "block": object{"blockId": at/BlockSize + 1, "numBytes": min(BlockSize, size-at)}})
	}
	answer(w, object{"LocatedBlocks": object{"fileLength": size, "locatedBlocks": blocks}})
}

func (c *Cluster) dataNode(w http.ResponseWriter, r *http.Request) {
	path := c.local(r)
	if r.Method == http.MethodGet {
		content, err := os.ReadFile(path)
		content = content[min(number(r, "offset"), int64(len(content))):]
		_, _ = w.Write(content[:min(number(r, "length"), int64(len(content)))])
		report(w, err)
		return
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o777) // Create says what is wrong.
	file, err := os.Create(path)
	if err == nil {
		_, err = io.Copy(file, r.Body)
		file.Close()
	}
	report(w, err)
}
