package hdfs

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

const (
	// tokensVariable names a file in which a task finds the job's delegation tokens, by service.
	tokensVariable = "MRSTREAM_HDFS_TOKENS"
	// tokenAge is well within the day after which a NameNode drops a token, unless told otherwise.
	tokenAge = 4 * time.Hour
)

// exported start the names of the properties that this package reads. Others may hold another store's keys.
var exported = []string{
	"fs.defaultFS", "fs.permissions.umask-mode", "dfs.nameservices", "dfs.ha.namenodes.", "dfs.http.policy", "dfs.replication", "dfs.blocksize", "dfs.block.size",
	"dfs.namenode.rpc-address", "dfs.namenode.http-address", "dfs.namenode.https-address",
}

func givenToken(service string) string {
	content, _ := os.ReadFile(os.Getenv(tokensVariable)) // Without a token, the ticket is tried.
	var tokens map[string]string
	_ = json.Unmarshal(content, &tokens)
	return tokens[service]
}

func (files) Export(ctx context.Context) (none store.Environment, _ error) {
	if !used.Load() {
		return none, nil
	}
	c, err := sharedClient()
	if err != nil {
		return none, err
	}
	environment := store.Environment{Settings: store.Bundle{
		Variables: map[string]string{"HADOOP_USER_NAME": c.user},
		Files:     map[string][]byte{"HADOOP_CONF_DIR/core-site.xml": c.exportSettings()},
	}}
	c.mu.Lock()
	clusters := maps.Clone(c.clusters)
	c.mu.Unlock()
	tokens := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(clusters)) {
		cluster := clusters[key]
		if token := cluster.freshToken(ctx); token != "" {
			tokens[cluster.name] = token
		}
		if authorities := cluster.authorities(); authorities != nil {
			environment.Settings.Files["SSL_CERT_FILE"] = authorities
		}
	}
	if len(tokens) > 0 {
		content, _ := json.Marshal(tokens) // Strings always can be.
		environment.Credentials.Files = map[string][]byte{tokensVariable: content}
	}
	return environment, nil
}

func (c *client) exportSettings() []byte {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var file struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	for _, name := range slices.Sorted(maps.Keys(c.settings)) {
		if slices.ContainsFunc(exported, func(start string) bool { return strings.HasPrefix(name, start) }) {
			file.Properties = append(file.Properties, property{name, c.settings[name]})
		}
	}
	content, _ := xml.Marshal(file) // Strings always can be.
	return content
}

// freshToken replaces a token before it expires, while the ticket allows. Tasks have no ticket to do so with.
func (c *cluster) freshToken(ctx context.Context) string {
	c.guard.Lock()
	token, issued := c.token, c.issued
	c.guard.Unlock()
	if token != "" && time.Since(issued) > tokenAge {
		_ = c.replaceToken(ctx, c.addresses[c.active.Load()], token) // The old one may well outlast the job.
	}
	return c.credentials()["delegation"]
}

func (c *cluster) authorities() []byte {
	if !strings.HasPrefix(c.addresses[0], "https:") {
		return nil
	}
	content, _ := os.ReadFile(os.Getenv("SSL_CERT_FILE")) // Without it, the system's are trusted.
	return content
}

// Presign names the NameNode that is active now.
func (files) Presign(ctx context.Context, url string, _ time.Duration) (found store.Download, _ error) {
	err := with("read", url, func(f file) error {
		if _, err := f.status(ctx); err != nil {
			return err
		}
		f.freshToken(ctx)
		open := call{method: http.MethodGet, op: "OPEN", path: f.path}
		request, err := open.request(f.addresses[f.active.Load()], f.credentials())
		if err == nil {
			found = store.Download{Address: request.URL.String(), Authorities: f.authorities()}
		}
		return err
	})
	return found, err
}
