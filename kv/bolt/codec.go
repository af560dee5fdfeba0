package bolt

import (
	"encoding/binary"
	"math/bits"
	"time"
)

// keyOf joins numbers into a key that sorts as they do: each is a length and that many big-endian bytes.
func keyOf(numbers ...uint64) []byte {
	key := make([]byte, 0, 16)
	for _, n := range numbers {
		size := (bits.Len64(n) + 7) / 8
		key = append(key, byte(size))
		for i := size - 1; i >= 0; i-- {
			key = append(key, byte(n>>(8*i)))
		}
	}
	return key
}

// numberAt returns the number at an index of a key made by keyOf.
func numberAt(key []byte, index int) (n uint64) {
	for range index {
		key = key[1+key[0]:]
	}
	for _, b := range key[1 : 1+key[0]] {
		n = n<<8 | uint64(b)
	}
	return n
}

// zeroUnix is the Unix time of the zero time.Time, from which stored times are counted.
const zeroUnix = -62135596800

// encoder builds a value from varints and counted strings.
type encoder []byte

func (e *encoder) uint(n uint64)    { *e = binary.AppendUvarint(*e, n) }
func (e *encoder) int(n int64)      { e.uint(uint64(n)) }
func (e *encoder) time(t time.Time) { e.int(t.Unix() - zeroUnix) }

func (e *encoder) string(s string) {
	e.uint(uint64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) strings(list []string) {
	e.uint(uint64(len(list)))
	for _, s := range list {
		e.string(s)
	}
}

// flags packs booleans, the first into the lowest bit.
func (e *encoder) flags(flags ...bool) {
	var n uint64
	for i, set := range flags {
		if set {
			n |= 1 << i
		}
	}
	e.uint(n)
}

// decoder reads what an encoder wrote. If the value ends too soon, it fails its transaction and gives zeros.
type decoder struct {
	t    *txn
	rest string
}

// decode copies the value once. The decoded strings share that copy.
func (t *txn) decode(value []byte) decoder { return decoder{t, string(value)} }

func (d *decoder) more() bool { return d.rest != "" }

func (d *decoder) fail() {
	d.rest = ""
	d.t.fail(damaged("a record is missing or incomplete"))
}

func (d *decoder) uint() (n uint64) {
	for i := range min(len(d.rest), binary.MaxVarintLen64) {
		b := d.rest[i]
		n |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			d.rest = d.rest[i+1:]
			return n
		}
	}
	d.fail()
	return 0
}

func (d *decoder) int() int64      { return int64(d.uint()) }
func (d *decoder) time() time.Time { return timeOf(d.int() + zeroUnix) }

// count reads the length of something whose parts take at least a byte each.
func (d *decoder) count() int {
	n := d.uint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) string() (s string) {
	n := d.count()
	s, d.rest = d.rest[:n], d.rest[n:]
	return s
}

func (d *decoder) strings() (list []string) {
	for range d.count() {
		list = append(list, d.string())
	}
	return list
}

func (d *decoder) flags(flags ...*bool) {
	n := d.uint()
	for i, flag := range flags {
		*flag = n&(1<<i) != 0
	}
}

// uintOf decodes a value that is one number, or gives 0 for none.
func uintOf(value []byte) uint64 {
	n, _ := binary.Uvarint(value)
	return n
}

func uintValue(n uint64) []byte {
	return binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64+checksumSize), n)
}

func timeOf(unix int64) time.Time { return time.Unix(unix, 0).UTC() }
