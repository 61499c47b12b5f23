package hdfs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mrstream/mrstream/internal/hadoop/site"
)

func TestURLsLeadToNameNodes(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", "conf")
	single := site.Settings{"fs.defaultFS": "hdfs://m:9000/", "dfs.namenode.http-address": "0.0.0.0:50070"}
	federated := site.Settings{
		"fs.defaultFS": "hdfs://ha", "dfs.nameservices": "ha, lone", "dfs.ha.namenodes.ha": "a,\n b", "dfs.http.policy": "HTTPS_ONLY",
		"dfs.namenode.rpc-address.ha.a": "a:8020", "dfs.namenode.https-address.ha.a": "a-web:1", "dfs.namenode.rpc-address.ha.b": "b:8020",
		"dfs.namenode.rpc-address.lone": "c:8020", "dfs.namenode.https-address.lone": "0.0.0.0:2",
	}
	for _, c := range []struct {
		settings  site.Settings
		url, want string
	}{
		{nil, "hdfs://m:8020/x", "m [http://m:9870]"},
		{nil, "hdfs://[::1]:8020/x", "::1 [http://[::1]:9870]"},
		{nil, "WebHDFS://m:1", "m [http://m:1]"},
		{nil, "swebhdfs://m/x", "m [https://m:9871]"},
		{nil, "hdfs:///x", "fs.defaultFS in conf is unset"},
		{site.Settings{"fs.defaultFS": "viewfs://all"}, "hdfs:///x", "viewfs://all, which is not an HDFS"},
		{site.Settings{"fs.defaultFS": "webhdfs://m:1"}, "hdfs:///x", "m [http://m:1]"},
		{single, "hdfs:///x", "m [http://m:50070]"},
		{single, "hdfs://m:9000/x", "m [http://m:50070]"},
		{single, "webhdfs:///x", "m [http://m:50070]"},
		{single, "hdfs://other/x", "other [http://other:9870]"},
		{federated, "hdfs:///x", "ha [https://a-web:1 https://b:9871]"},
		{federated, "hdfs://b/x", "ha [https://a-web:1 https://b:9871]"},
		{federated, "webhdfs://ha/x", "ha [http://a:9870 http://b:9870]"},
		{federated, "swebhdfs://a-web:1/x", "ha [https://a-web:1]"},
		{federated, "hdfs://lone/x", "lone [https://c:2]"},
	} {
		found, err := findService(c.settings, c.url)
		if got := fmt.Sprint(found.name, " ", found.addresses); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %s, error %v; want %s", c.url, got, err, c.want)
		}
	}
}

func TestBadURLs(t *testing.T) {
	for url, want := range map[string]string{
		"hdfs://ada:secret@m/x": "HADOOP_USER_NAME", "hdfs://m:port/x": "does not start with a NameNode", "hdfs://m?op=x/": "does not start with a NameNode",
		"hdfs:///12:00": "no colon", "hdfs:///\xff": "UTF-8",
	} {
		if err := checkURL(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: error %v", url, err)
		}
	}
}

func TestSettingsOfNewFiles(t *testing.T) {
	for umask, want := range map[string]string{"": "644", "077": "600", "u=rwx,g=rx,o=": "640", "a=rw": "666"} {
		if got := creation(site.Settings{"fs.permissions.umask-mode": umask})["permission"]; got != want {
			t.Errorf("umask %q: permission %s, want %s", umask, got, want)
		}
	}
	for size, want := range map[string]string{"": "", "1024": "1024", "128m": "134217728", "1G": "1073741824"} {
		if got := creation(site.Settings{"dfs.blocksize": size})["blocksize"]; got != want {
			t.Errorf("block size %q: sent %q, want %q", size, got, want)
		}
	}
}
