// Package hdfs reads and writes HDFS through WebHDFS, the HTTP interface of its NameNodes and
// DataNodes. Every request is tried again while the fault may pass, and ends with its context.
package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	neturl "net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mrstream/mrstream/internal/hadoop/site"
	"github.com/mrstream/mrstream/internal/store"
)

// checkURL refuses a URL that can name no file. Its error is safe to show, as the URL may not be.
func checkURL(url string) error {
	server, key := store.Split(url)
	if strings.Contains(server, "@") {
		return errors.New("an HDFS URL cannot hold a user or a password; set HADOOP_USER_NAME, or run kinit")
	}
	if _, err := neturl.Parse("http://" + server); err != nil || strings.ContainsAny(server, "?#") {
		return fmt.Errorf("%s does not start with a NameNode or a name service; write hdfs://HOST:PORT/PATH, or hdfs:///PATH for the cluster in HADOOP_CONF_DIR", url)
	}
	if strings.Contains(key, ":") || !utf8.ValidString(key) {
		return fmt.Errorf("%s cannot be in HDFS, where a path is UTF-8 and has no colon", url)
	}
	return nil
}

// pathOf resolves a URL's dots and double slashes, as Hadoop does.
func pathOf(url string) string {
	_, key := store.Split(url)
	return path.Clean("/" + key)
}

// A service is the NameNodes of one namespace.
type service struct {
	// name is the same however a URL spells a service that the configuration describes.
	name string
	// addresses are those of WebHDFS, each as http://HOST:PORT or https://HOST:PORT.
	addresses []string
}

// findService returns what the start of a URL stands for.
func findService(settings site.Settings, url string) (service, error) {
	scheme, _, _ := strings.Cut(strings.ToLower(url), "://")
	server, _ := store.Split(url)
	if server == "" {
		return findDefault(settings, scheme)
	}
	protocol := "http"
	if scheme == "swebhdfs" || scheme == "hdfs" && strings.Contains(strings.ToUpper(settings["dfs.http.policy"]), "HTTPS") {
		protocol = "https"
	}
	for _, known := range configured(settings) {
		if known.name == server || scheme == "hdfs" && known.has("rpc", server) {
			return service{known.name, known.addresses(protocol)}, nil
		}
		if scheme != "hdfs" && known.has(protocol, server) {
			return service{known.name, []string{protocol + "://" + withPort(server, protocol)}}, nil
		}
	}
	if scheme == "hdfs" { // Its port is that of Hadoop's own protocol.
		server = bracketed(hostOf(server))
	}
	return service{hostOf(server), []string{protocol + "://" + withPort(server, protocol)}}, nil
}

func findDefault(settings site.Settings, scheme string) (service, error) {
	url := settings["fs.defaultFS"]
	itsScheme, _, _ := strings.Cut(strings.ToLower(url), "://")
	server, _ := store.Split(url)
	switch {
	case site.Folder() == "":
		return service{}, fmt.Errorf("the URL names no cluster, and HADOOP_CONF_DIR is not set; set it to the folder of core-site.xml, or write %s://HOST/PATH", scheme)
	case server == "" || !slices.Contains(schemes, itsScheme):
		return service{}, fmt.Errorf("the URL names no cluster, and fs.defaultFS in %s is %s, which is not an HDFS; write %s://HOST/PATH, with a NameNode or a name service",
			site.Folder(), cmp.Or(url, "unset and so file:///"), scheme)
	case itsScheme != "hdfs" || scheme == "hdfs":
		return findService(settings, url)
	}
	found, err := findService(settings, url)
	if err != nil {
		return found, err
	}
	return findService(settings, scheme+"://"+found.name)
}

// A description is what the configuration says of a service.
type description struct {
	name string
	// namenodes has each one's HOST:PORT by protocol.
	namenodes []map[string]string
}

var defaultPorts = map[string]string{"rpc": "8020", "http": "9870", "https": "9871"}

func configured(settings site.Settings) (all []description) {
	describe := func(name, rpc string, suffixes ...string) {
		found := description{name: name}
		for _, suffix := range suffixes {
			rpc, namenode := cmp.Or(settings["dfs.namenode.rpc-address"+suffix], rpc), map[string]string{}
			for protocol := range defaultPorts {
				address := settings["dfs.namenode."+protocol+"-address"+suffix]
				if protocol == "rpc" {
					address = rpc
				}
				if host := hostOf(address); host == "" || host == "0.0.0.0" { // It listens on every address.
					address = bracketed(hostOf(rpc)) + strings.TrimPrefix(address, host)
				}
				namenode[protocol] = withPort(address, protocol)
			}
			found.namenodes = append(found.namenodes, namenode)
		}
		all = append(all, found)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if name, ok := strings.CutPrefix(key, "dfs.ha.namenodes."); ok {
			var suffixes []string
			for _, id := range settings.List(key) {
				suffixes = append(suffixes, "."+name+"."+id)
			}
			describe(name, "", suffixes...)
		}
	}
	for _, name := range settings.List("dfs.nameservices") {
		if settings["dfs.namenode.rpc-address."+name] != "" {
			describe(name, "", "."+name)
		}
	}
	rpc := settings["dfs.namenode.rpc-address"]
	if url := settings["fs.defaultFS"]; rpc == "" && strings.HasPrefix(url, "hdfs://") {
		rpc, _ = store.Split(url)
	}
	if rpc != "" {
		describe(hostOf(rpc), rpc, "")
	}
	return all
}

func (d description) has(protocol, server string) bool {
	return slices.ContainsFunc(d.namenodes, func(namenode map[string]string) bool {
		return strings.EqualFold(namenode[protocol], withPort(server, protocol))
	})
}

func (d description) addresses(protocol string) (all []string) {
	for _, namenode := range d.namenodes {
		all = append(all, protocol+"://"+namenode[protocol])
	}
	return all
}

func hostOf(server string) string { return (&neturl.URL{Host: server}).Hostname() }

func bracketed(host string) string { return strings.TrimSuffix(net.JoinHostPort(host, ""), ":") }

func withPort(server, protocol string) string {
	return net.JoinHostPort(hostOf(server), cmp.Or((&neturl.URL{Host: server}).Port(), defaultPorts[protocol]))
}
