// Package writable handles Hadoop's serialised values: their stored bytes,
// text forms, hash codes and order, and the typed-bytes encoding.
package writable

// Class is the type of a Value.
type Class uint8

// The classes, named after Hadoop's.
const (
	Text Class = iota
	Bytes
	Int
	Long
	VInt
	VLong
	Float
	Double
	Boolean
	Byte
	Null
	Typed  // TypedBytesWritable, holding one typed-bytes object
	Opaque // any other class; its bytes are never interpreted
)

const ioPackage = "org.apache.hadoop.io."

var classes = [...]struct {
	short, java string
	size        int // of the stored form, where that is fixed
}{
	Text:    {short: "text", java: ioPackage + "Text"},
	Bytes:   {short: "bytes", java: ioPackage + "BytesWritable"},
	Int:     {short: "int", java: ioPackage + "IntWritable", size: 4},
	Long:    {short: "long", java: ioPackage + "LongWritable", size: 8},
	VInt:    {short: "vint", java: ioPackage + "VIntWritable"},
	VLong:   {short: "vlong", java: ioPackage + "VLongWritable"},
	Float:   {short: "float", java: ioPackage + "FloatWritable", size: 4},
	Double:  {short: "double", java: ioPackage + "DoubleWritable", size: 8},
	Boolean: {short: "boolean", java: ioPackage + "BooleanWritable", size: 1},
	Byte:    {short: "byte", java: ioPackage + "ByteWritable", size: 1},
	Null:    {short: "null", java: ioPackage + "NullWritable"},
	Typed:   {short: "typedbytes", java: "org.apache.hadoop.typedbytes.TypedBytesWritable"},
	Opaque:  {short: "opaque"},
}

// ForJavaName returns the class with this full Java name, or Opaque.
func ForJavaName(name string) Class {
	for c := range Opaque {
		if classes[c].java == name {
			return c
		}
	}
	return Opaque
}

// Named returns the class for one of Names.
func Named(short string) (Class, bool) {
	for c := range Opaque {
		if classes[c].short == short {
			return c, true
		}
	}
	return Opaque, false
}

// Names lists the short names of every class but Opaque.
func Names() []string {
	names := make([]string, Opaque)
	for c := range Opaque {
		names[c] = classes[c].short
	}
	return names
}

// JavaName returns the full Java name, which is empty for Opaque.
func (c Class) JavaName() string { return classes[c].java }

// String returns the short name.
func (c Class) String() string { return classes[c].short }
