package codec

import (
	"slices"
	"strings"
	"testing"
)

func nameOf(c *Codec) string {
	if c == nil {
		return "none"
	}
	return c.Name
}

func TestTable(t *testing.T) {
	all := strings.Fields("gzip bzip2 zstd xz lz4 deflate snappy hadoop-lz4 lzma utf-16")
	if !slices.Equal(Names(), all) || !slices.Equal(WritableNames(), all[:len(all)-2]) {
		t.Errorf("names are %v, writable %v", Names(), WritableNames())
	}
	for name, want := range map[string]bool{"none": true, "brotli": false, "": false} {
		if c, ok := Named(name); c != nil || ok != want {
			t.Errorf("Named(%q) = %v, %v", name, c, ok)
		}
	}
	for class, want := range map[string]string{
		"GzipCodec": "gzip", "BZip2Codec": "bzip2", "ZStandardCodec": "zstd", "DefaultCodec": "deflate",
		"SnappyCodec": "snappy", "Lz4Codec": "hadoop-lz4",
	} {
		class = "org.apache.hadoop.io.compress." + class
		if c, ok := ForHadoopClass(class); !ok || c.Name != want || c.HadoopClass() != class {
			t.Errorf("%s gives %s", class, nameOf(c))
		}
	}
	if c, ok := ForHadoopClass("GzipCodec"); ok || named("xz").HadoopClass() != "" {
		t.Errorf("a bare class gives %s, and xz has class %q", nameOf(c), named("xz").HadoopClass())
	}
	for path, want := range map[string]string{"a.GZ": "gzip", "a.lz4": "hadoop-lz4", "a.xz": "none", "a.gz.txt": "none", "a.gz/b": "none"} {
		if got := nameOf(HadoopBySuffix(path)); got != want {
			t.Errorf("HadoopBySuffix(%q) = %s; want %s", path, got, want)
		}
	}
}

func TestDetect(t *testing.T) {
	const skip, longSkip = "\x50\x2a\x4d\x18\x02\x00\x00\x00ab", "\x5f\x2a\x4d\x18\x00\x00\x01\x00ab"
	for _, c := range []struct{ path, head, want string }{
		{"-", "", "none"},
		{"a.txt", "BZh9 is a name\n", "none"},
		{"a.bz2", "BZh9 is a name\n", "none"},
		{"a.gz", "plain text\n", "none"},
		{"a.gz", "", "gzip"},
		{"a.GZ", "\x1f", "gzip"},
		{"a.gz", "\x1f\x8a\x08more", "gzip"},
		{"a.gz", "\x00\x00\x00\x00\x00", "gzip"},
		{"a.gz", "PK\x03\x04\x00", "none"},
		{"a.bz2", "BZh91AY", "bzip2"},
		{"a.zst", "\x28\xb5", "zstd"},
		{"a.xz", "\xfd7z", "xz"},
		{"a.lz4", "\x04\x22", "hadoop-lz4"},
		{"a.bz2", "\x1f\x8b\x08", "gzip"},
		{"a.Deflate", "\x78\x9c", "deflate"},
		{"a", "\x78\x9c", "none"},
		{"a.SNAPPY", "\x00\x00\x00\x00", "snappy"},
		{"-", skip + skip + zstdMagic, "zstd"},
		{"-", skip + lz4Magic, "lz4"},
		{"-", longSkip, "zstd"},
		{"a.lz4", longSkip, "lz4"},
		{"a.txt", "\xff\xfea\x00", "utf-16"},
		{"a.txt", "\xfe\xff\x00a", "utf-16"},
		{"a.txt", "\xff\xfe\x00\x00", "none"},
	} {
		if got := nameOf(Detect(c.path, []byte(c.head))); got != c.want {
			t.Errorf("Detect(%q, %q) = %s; want %s", c.path, c.head, got, c.want)
		}
	}
	eachWritable(t, func(t *testing.T, c *Codec) {
		for _, plain := range []string{"", "a\n"} {
			packed := encode(c, []byte(plain))
			if Detect("part"+c.Suffix, packed) != c || c.signatures != nil && Detect("-", packed) != c {
				t.Errorf("our own %q is not recognised", packed)
			}
		}
	})
}

func TestUnreadable(t *testing.T) {
	for head, want := range map[string]string{
		"PK\x03\x04\x14\x00":               "zip",
		"ORC\x11\x00\x00\x0a\x06":          "ORC",
		"ORC\x0a\x06\x12\x04\x08\x03P\x00": "ORC",
		"Obj\x01\x04\x14avro.codec":        "Avro",
		"\xff\xfe\x00\x00a\x00\x00\x00":    "UTF-32",
		"%PDF-1.7\n":                       "PDF",
		snappyStreamMagic:                  "Snappy stream-format",
		"PAR1\t4\n":                        "",
		"ORC\nELF\n":                       "",
		"PK\tPakistan\n":                   "",
		"Obj\x01value\n":                   "",
		"":                                 "",

		strings.Repeat("\x00", 257) + "ustar\x0000": "tar",
		strings.Repeat("m", 257) + "ustard\n":       "",
	} {
		if got := Unreadable([]byte(head)); got != want {
			t.Errorf("Unreadable(%q) = %q; want %q", head, got, want)
		}
	}
}
