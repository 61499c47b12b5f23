package site

import (
	"maps"
	"os"
	"strings"
	"testing"
)

func load(t *testing.T, files map[string]string) (Settings, error) {
	folder := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", folder)
	for name, content := range files {
		if err := os.WriteFile(folder+"/"+name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load()
}

func TestFilesAsSitesWriteThem(t *testing.T) {
	t.Setenv("SET", "set")
	t.Setenv("EMPTY", "")
	got, err := load(t, map[string]string{
		"core-site.xml": "\ufeff<?xml version=\"1.0\"?>\r\n<?xml-stylesheet href=\"configuration.xsl\"?>\r\n" + `<!-- A licence. -->
			<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
			<property><name> fs.default.name </name><value>
				hdfs://${host}:${port}
			</value><description>The <b>default</b>.</description></property>
			<property><name>port</name><value>1</value><final>true</final></property>
			<property name="host" value="early"/>
			<xi:include href="hosts.xml"/>
			<xi:include href="none.xml"><xi:fallback><property name="fallback" value="yes"/></xi:fallback></xi:include>
			<xi:include href="none.xml"><xi:fallback/></xi:include>
			</configuration>`,
		"hosts.xml": "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><property><name>host</name><value>\xe9-${env.SET}</value></property>",
		"hdfs-site.xml": `<configuration><property name="port" value="2"/><property name="loop" value="${loop}"/>
			<property name="variables" value="${env.EMPTY-a}|${env.EMPTY:-b}|${env.UNSET_HERE-c}|${unknown}|${user.name}"/></configuration>`,
	})
	want := Settings{
		"fs.defaultFS": "hdfs://é-set:1", "port": "1", "host": "é-set", "fallback": "yes", "loop": "${loop}", "variables": "|b|c|${unknown}|" + Login(),
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, error %v", got, err)
	}
}

func TestBrokenFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"<configuration><property>": "not a <configuration> in UTF-8 XML",
		"<html/>":                   "but a <html>",
		`<configuration><include href="none.xml"/></configuration>`:      "it includes none.xml",
		`<configuration><include href="hdfs-site.xml"/></configuration>`: "without end",
	} {
		_, err := load(t, map[string]string{"hdfs-site.xml": content})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "/hdfs-site.xml") {
			t.Errorf("%s: error %v", content, err)
		}
	}
}
