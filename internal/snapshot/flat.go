package snapshot

import (
	"encoding/binary"
	"io/fs"
	"unsafe"
)

// encoder writes the stat cache and the words file. Every new process reads the
// former whole, so its format is one that is decoded in place.
type encoder []byte

func (e *encoder) number(n int)        { *e = binary.AppendUvarint(*e, uint64(n)) }
func (e *encoder) word(n uint64)       { *e = binary.LittleEndian.AppendUint64(*e, n) }
func (e *encoder) sum(sum [32]byte)    { *e = append(*e, sum[:]...) }
func (e *encoder) bytes(data []byte)   { e.number(len(data)); *e = append(*e, data...) }
func (e *encoder) text(text string)    { e.number(len(text)); *e = append(*e, text...) }
func (e *encoder) ruleFile(r ruleFile) { e.stamp(r.stamp); e.word(r.sum) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

// section puts its length before what write writes, so that it can be decoded separately.
func (e *encoder) section(write func()) {
	e.word(0)
	start := len(*e)
	write()
	binary.LittleEndian.PutUint64((*e)[start-8:], uint64(len(*e)-start))
}

func (e *encoder) stamp(s stamp) {
	e.word(uint64(s.size))
	e.word(uint64(s.mtime))
	e.word(uint64(s.ctime))
	e.word(s.inode)
	*e = binary.LittleEndian.AppendUint32(*e, uint32(s.mode))
	e.flag(s.racy)
}

// decoder reads what encoder wrote. Once it has failed, it returns zeros. Its
// results share the memory of data, which must never be modified.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) fail() { d.data, d.failed = nil, true }

func (d *decoder) take(n int) []byte {
	if n > len(d.data) {
		d.fail()
		return make([]byte, n)
	}
	taken := d.data[:n:n]
	d.data = d.data[n:]
	return taken
}

// number reads a number that is at most limit.
func (d *decoder) number(limit int) int {
	n, size := binary.Uvarint(d.data)
	if size <= 0 || n > uint64(limit) {
		d.fail()
		return 0
	}
	d.data = d.data[size:]
	return int(n)
}

// count reads the length of a list, which cannot exceed the bytes that are left.
func (d *decoder) count() int         { return d.number(len(d.data)) }
func (d *decoder) flag() bool         { return d.number(1) == 1 }
func (d *decoder) word() uint64       { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) sum() [32]byte      { return [32]byte(d.take(32)) }
func (d *decoder) bytes() []byte      { return d.take(d.count()) }
func (d *decoder) ruleFile() ruleFile { return ruleFile{stamp: d.stamp(), sum: d.word()} }

func (d *decoder) section() decoder {
	size := d.word()
	if size > uint64(len(d.data)) {
		d.fail()
		return *d
	}
	return decoder{data: d.take(int(size))}
}

func (d *decoder) text() string {
	data := d.bytes()
	return unsafe.String(unsafe.SliceData(data), len(data))
}

func (d *decoder) stamp() stamp {
	data, order := d.take(36), binary.LittleEndian
	return stamp{
		size:  int64(order.Uint64(data)),
		mtime: int64(order.Uint64(data[8:])),
		ctime: int64(order.Uint64(data[16:])),
		inode: order.Uint64(data[24:]),
		mode:  fs.FileMode(order.Uint32(data[32:])),
		racy:  d.flag(),
	}
}
