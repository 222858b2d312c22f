package storecache

import "reflect"

// itemOverhead is about what the LRU spends on an item: its list node and its slot in the map.
const itemOverhead = 256

// itemSize estimates the memory that keeping an item costs.
func itemSize(key cacheKey, item cacheItem) int {
	return itemOverhead + len(key.repository) + len(key.name) + heapSize(reflect.ValueOf(&item))
}

// heapSize adds up the memory that a value points to, which must have no
// cycles. It uses reflection so that a field added to a certificate is counted.
func heapSize(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.String:
		size = (v.Len() + 7) &^ 7
	case reflect.Pointer:
		if !v.IsNil() {
			size = int(v.Type().Elem().Size()) + heapSize(v.Elem())
		}
	case reflect.Slice:
		size = v.Cap() * int(v.Type().Elem().Size())
		for i := range v.Len() {
			size += heapSize(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			size += heapSize(v.Field(i))
		}
	default:
	}
	return size
}
