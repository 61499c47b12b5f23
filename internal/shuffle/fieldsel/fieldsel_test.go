package fieldsel

import (
	"testing"

	"github.com/mrstream/mrstream/internal/format/writable"
)

func text(s string) writable.Value { return writable.Value{Content: []byte(s)} }

func TestApply(t *testing.T) {
	for _, c := range []struct {
		source                             Source
		lists, separator, key, value, want string
	}{
		{MapValue, "2,0:1,3-", ",", "ignored", "a,b,c,d,e", "c,a|b,d,e"},
		{MapValue, "0-1,7:-1", ",", "", "a,b", "a,b,|a,b"},
		{MapValue, "0:1-", ",", "", "a,b,,,", "a|b"},
		{MapValue, "0:5-", ",", "", "a", "a|"},
		{MapValue, ":1,0", ",", "", "a,b", "b,a|"},
		{MapValue, "1", ",", "", "a,b", "b|"},
		{MapValue, "0-:", ",", "", "a,b", "|"},
		{MapValue, "1:0,2", "::", "", "a::b::c", "b|a::c"},
		{MapValue, "1:2", " +", "", "a   b c", "b|c"},
		{MapValue, "0:2", "|", "", "abc", "a|c"},
		{MapValue, "0:1", ".", "", "a.b", "|"},
		{MapPair, "0:1", ",", "k", "a,b", "ka|b"},
		{ReducePair, "1:0,2-", ",", "k", "a,b,c", "a|k,b,c"},
		{ReducePair, ":0-", ",", "k", "a", "(null)|k,a"},
		{ReducePair, "1:", ",", "k", "a", "a|(null)"},
	} {
		spec, err := Parse(c.lists, c.separator, c.source)
		if err != nil || !spec.IsSet() {
			t.Fatal(c, err)
		}
		key, value := spec.New().Apply(text(c.key), text(c.value))
		if got := string(key.AppendText(nil)) + "|" + string(value.AppendText(nil)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range [][2]string{{"a:", ","}, {"0:1-x", ","}, {"0-999999999:", ","}, {"1--2", ","}, {"0:1", "("}} {
		if _, err := Parse(c[0], c[1], MapValue); err == nil {
			t.Errorf("%q was accepted", c)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	spec, _ := Parse("2,0:1-", "\t", ReducePair)
	selector, key, value := spec.New(), text("k"), text("a\tb\tc")
	if n := testing.AllocsPerRun(100, func() { selector.Apply(key, value) }); n != 0 {
		t.Errorf("%v allocations per record", n)
	}
}

func FuzzSelection(f *testing.F) {
	f.Add("2,0:1,3-", ",", "a,b,c")
	f.Add("-2:", "x*", "axxb")
	f.Fuzz(func(t *testing.T, lists, separator, line string) {
		spec, err := Parse(lists, separator, MapValue)
		if err != nil || len(lists)+len(separator) > 40 {
			return
		}
		used := spec.New()
		used.Apply(text(""), text("an earlier"+separator+"record"))
		key, value := used.Apply(text(""), text(line))
		wantKey, wantValue := spec.New().Apply(text(""), text(line))
		if string(key.Content) != string(wantKey.Content) || string(value.Content) != string(wantValue.Content) {
			t.Errorf("an earlier record shows in %q, %q", key.Content, value.Content)
		}
	})
}
