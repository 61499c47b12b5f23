package writable

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func unhex(t testing.TB, s string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func mustParse(t *testing.T, c Class, text string) Value {
	t.Helper()
	v, err := Parse(c, []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

var examples = []struct {
	class               Class
	text, stored, typed string
	hash                int32
}{
	{Text, "", "00", "07 00000000", 1},
	{Text, "hé", "03 68c3a9", "07 00000003 68c3a9", 29791 + 104*961 - 61*31 - 87},
	{Bytes, "", "00000000", "00 00000000", 1},
	{Bytes, "0a ff", "00000002 0aff", "00 00000002 0aff", 961 + 310 - 1},
	{Opaque, "0a ff", "0aff", "00 00000002 0aff", 961 + 310 - 1},
	{Int, "-2", "fffffffe", "03 fffffffe", -2},
	{Long, "4294967303", "0000000100000007", "04 0000000100000007", 7},
	{VInt, "-113", "8770", "03 ffffff8f", -113},
	{VInt, "128", "8f80", "03 00000080", 128},
	{VLong, "-112", "90", "04 ffffffffffffff90", -112},
	{VLong, "-9223372036854775808", "80 7fffffffffffffff", "04 8000000000000000", 0},
	{Float, "0.1", "3dcccccd", "05 3dcccccd", 0x3dcccccd},
	{Float, "NaN", "7fc00000", "05 7fc00000", 0x7fc00000},
	{Double, "0.30000000000000004", "3fd3333333333334", "06 3fd3333333333334", 0x33333334},
	{Double, "NaN", "7ff8000000000000", "06 7ff8000000000000", 0},
	{Boolean, "true", "01", "02 01", 0},
	{Boolean, "false", "00", "02 00", 1},
	{Byte, "-128", "80", "01 80", -128},
	{Null, "(null)", "", "32 00000025 00000021" + hex.EncodeToString([]byte("org.apache.hadoop.io.NullWritable")), 0},
	{Typed, "", "00000005 0700000000", "07 00000000", 31*31*31*31*31 + 7*31*31*31*31},
}

func TestEveryFormOfAValue(t *testing.T) {
	for _, e := range examples {
		stored := unhex(t, e.stored)
		v, err := FromStored(e.class, stored)
		if err != nil {
			t.Fatal(err)
		}
		if got := v.AppendText([]byte(">")); string(got) != ">"+e.text {
			t.Errorf("%s %s: text %q", e.class, e.text, got)
		}
		if got := mustParse(t, e.class, e.text).AppendStored(nil); !bytes.Equal(got, stored) || v.StoredLen() != len(stored) {
			t.Errorf("%s %s: stored as %x, of length %d", e.class, e.text, got, v.StoredLen())
		}
		if size, known := StoredSize(e.class, stored); known != (e.class != Opaque) || known && size != int64(len(stored)) {
			t.Errorf("%s %s: StoredSize gives %d, %t", e.class, e.text, size, known)
		}
		typed := v.AppendTyped(nil)
		if !bytes.Equal(typed, unhex(t, e.typed)) {
			t.Errorf("%s %s: typed %x", e.class, e.text, typed)
		}
		if got := FromTyped(typed).AppendText(nil); e.class != Null && string(got) != e.text {
			t.Errorf("%s %s: back from typed bytes as %q", e.class, e.text, got)
		}
		if v.Hash() != e.hash {
			t.Errorf("%s %s: hash %d, want %d", e.class, e.text, v.Hash(), e.hash)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	scratch, out := make([]byte, 0, 100), make([]byte, 0, 1000)
	for _, e := range examples {
		text := []byte(e.text)
		allocs := testing.AllocsPerRun(10, func() {
			v, _ := Parse(e.class, text, scratch)
			v, _ = FromStored(e.class, v.AppendStored(out))
			v.AppendOrder(v.AppendTyped(v.AppendText(out[500:500])))
		})
		if allocs > 0 {
			t.Errorf("%s %s: %v allocations", e.class, e.text, allocs)
		}
	}
}

func TestNames(t *testing.T) {
	if got := strings.Join(Names(), " "); got != "text bytes int long vint vlong float double boolean byte null typedbytes" {
		t.Errorf("names: %s", got)
	}
	for _, name := range Names() {
		if c, ok := Named(name); !ok || c.String() != name || ForJavaName(c.JavaName()) != c {
			t.Errorf("%s does not lead back to itself", name)
		}
	}
	if _, ok := Named("opaque"); ok || ForJavaName("com.example.Text") != Opaque {
		t.Error("an unknown name was taken for a class")
	}
}

func TestFloatText(t *testing.T) {
	for c, texts := range map[Class]string{
		Double: "0.0 -0.0 100.0 0.001 9.99E-4 9999999.0 1.0E7 -1.5E7 2.0E23 1.0E-10 6.02E100 4.9E-324 9.9E-324 " +
			"1.7976931348623157E308 Infinity -Infinity",
		Float: "0.001 1.0E-4 1234567.1 1.0E10 1.4E-45 3.4028235E38 -Infinity",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got := mustParse(t, c, text).AppendText(nil); string(got) != text {
				t.Errorf("%s %s is printed as %s", c, text, got)
			}
		}
	}
}

func TestOrder(t *testing.T) {
	const floats = "-Infinity -1e30 -2 -1e-30 -0.0 0.0 1e-30 1.5 10 Infinity NaN"
	const ints = "-2147483648 -129 -113 -112 -1 0 1 127 128 256 2147483647"
	const longs = "-9223372036854775808 " + ints + " 4294967296 9223372036854775807"
	for c, ascending := range map[Class]string{
		Int: ints, VInt: ints, Long: longs, VLong: longs, Float: floats, Double: floats,
		Byte: "-128 -1 0 127", Boolean: "False TRUE", Text: "a ab b é", Bytes: "00 0000 7f 80", Typed: "c bb",
	} {
		var previous []byte
		for text := range strings.FieldsSeq(ascending) {
			order := mustParse(t, c, text).AppendOrder(nil)
			if bytes.Compare(previous, order) >= 0 {
				t.Errorf("%s %s does not sort after the value before it", c, text)
			}
			previous = order
		}
	}
	negativeNaN := Value{Double, unhex(t, "fff8000000000001")}
	if nan := mustParse(t, Double, "NaN"); !bytes.Equal(negativeNaN.AppendOrder(nil), nan.AppendOrder(nil)) || negativeNaN.Hash() != nan.Hash() {
		t.Error("two NaNs are different keys")
	}
}

func TestParseSaysWhatItExpected(t *testing.T) {
	for _, e := range []struct {
		class      Class
		text, want string
	}{
		{Int, "2147483648", `expected a whole number from -2147483648 to 2147483647, got "2147483648"`},
		{VInt, "2147483648", "to 2147483647"},
		{Long, "7\r", `to 9223372036854775807, got "7\r"`},
		{Byte, "", "from -128 to 127"},
		{Float, "1e39", "32-bit float"},
		{Double, strings.Repeat("x", 1000), `64-bit float, got "` + strings.Repeat("x", 60) + `"...`},
		{Boolean, "1", "true or false"},
		{Bytes, "a b", "hex digits"},
		{Null, "x", "nothing or (null)"},
	} {
		if _, err := Parse(e.class, []byte(e.text), nil); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%s %q: %v", e.class, e.text, err)
		}
	}
}

func TestFromStoredRefusesWrongLengths(t *testing.T) {
	for c, bad := range map[Class][]string{
		Text: {"", "01", "0061", "ff", "8f"}, Bytes: {"", "000000", "00000001", "ffffffff"},
		Int: {"000000", "0000000000"}, Boolean: {""}, Null: {"00"},
		VInt: {"", "8e01", "0000", "8b0100000000"}, VLong: {"", "88"},
		Typed: {"00000000", "00000001 03", "00000004 0101 0101", "00000002 0b00"},
	} {
		for _, stored := range bad {
			if _, err := FromStored(c, unhex(t, stored)); err == nil {
				t.Errorf("%q passes as %s", stored, c)
			}
		}
	}
}

func TestVLongRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		want := int64(random.Uint64()) >> random.IntN(64)
		b := AppendVLong(nil, want)
		if got, size := ReadVLong(append(b, 1)); got != want || size != len(b) {
			t.Fatalf("%d is read as %d, in %d of %d bytes", want, got, size, len(b))
		}
		if _, size := ReadVLong(b[:len(b)-1]); size != 0 {
			t.Fatalf("%d is read from too few bytes", want)
		}
	}
}

var objects = map[string]string{
	"00 00000002 01ab":                    "01ab",
	"c8 00000001 ff":                      "ff",
	"08 00000002 0300000001 070000000178": "[1, x]",
	"08 00000000":                         "[]",
	"09 ff":                               "[]",
	"09 0300000001 09 01ff ff ff":         "[1, [-1]]",
	"0a 00000002 07000000016b 0201 0101 0a00000000": "{k=true, 1={}}",
}

func TestTypedText(t *testing.T) {
	for object, want := range objects {
		b := unhex(t, object)
		if n, err := TypedLen(append(b, 3)); n != len(b) || err != nil {
			t.Fatalf("%s: length %d, %v", object, n, err)
		}
		if got := (Value{Typed, b}).AppendText(nil); string(got) != want {
			t.Errorf("%s: %s, want %s", object, got, want)
		}
	}
}

func TestTypedLenOfHugeObjects(t *testing.T) {
	for _, start := range []string{"07 7fffffff", "08 7fffffff", "0a 7fffffff", "09 08 00000001 00 7fffffff"} {
		if n, err := TypedLen(unhex(t, start)); n < math.MaxInt32 || err != nil {
			t.Errorf("%s: %d, %v", start, n, err)
		}
	}
}

func TestTypedLenErrors(t *testing.T) {
	for object, want := range map[string]string{
		"0b": "code 11", "31": "code 49", "c9": "code 201", "ff": "code 255", "08 00000001 ff": "code 255",
		"07 ffffffff": "negative", "0a 80000000": "negative", strings.Repeat("09", 1001): "1000 deep",
	} {
		if _, err := TypedLen(unhex(t, object)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: %v", object, err)
		}
	}
	if n, err := TypedLen(unhex(t, strings.Repeat("09", 1000)+strings.Repeat("ff", 1000))); n != 2000 || err != nil {
		t.Errorf("the deepest nesting: %d, %v", n, err)
	}
}

func FuzzTypedLen(f *testing.F) {
	for object := range objects {
		f.Add(unhex(f, object))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		n, err := TypedLen(b)
		if err != nil || n > len(b) {
			return
		}
		// Asking for more than the object has would block on a script's pipe.
		for cut := range min(n, 500) {
			if need, err := TypedLen(b[:cut]); need <= cut || need > n || err != nil {
				t.Fatalf("%d of %d bytes: needs %d, %v", cut, n, need, err)
			}
		}
		Value{Typed, b[:n]}.AppendText(nil)
		if v := FromTyped(b[:n]); v.Class != Boolean && !bytes.Equal(v.AppendTyped(nil), b[:n]) {
			t.Fatalf("comes back as %x", v.AppendTyped(nil))
		}
	})
}

func FuzzFromStored(f *testing.F) {
	for _, e := range examples {
		f.Add(uint8(e.class), unhex(f, e.stored))
	}
	f.Fuzz(func(t *testing.T, class uint8, stored []byte) {
		c := Class(class) % (Opaque + 1)
		v, err := FromStored(c, stored)
		if err != nil {
			return
		}
		if n, err := TypedLen(v.AppendTyped(nil)); err != nil || n != len(v.AppendTyped(nil)) {
			t.Fatalf("not one typed object: %x", v.AppendTyped(nil))
		}
		back, err := Parse(c, v.AppendText(nil), nil)
		if err != nil || c != Typed && (back.Hash() != v.Hash() || !bytes.Equal(back.AppendOrder(nil), v.AppendOrder(nil))) {
			t.Fatalf("%s %x comes back from text as %x, %v", c, stored, back.Content, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, e := range examples {
		f.Add(uint8(e.class), []byte(e.text))
	}
	f.Fuzz(func(t *testing.T, class uint8, text []byte) {
		c := Class(class) % (Opaque + 1)
		if v, err := Parse(c, text, nil); err == nil {
			if back, err := FromStored(c, v.AppendStored(nil)); err != nil || !bytes.Equal(back.Content, v.Content) {
				t.Fatalf("%s %q is stored as %x: %v", c, text, v.AppendStored(nil), err)
			}
		}
	})
}
