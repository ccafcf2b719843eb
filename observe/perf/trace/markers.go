package trace

// marker is the start of a slice or, if nameIndex is 0, the end of its thread's innermost slice.
type marker struct {
	timeNs         uint64
	pid, nameIndex uint32
}

// markerList stores one thread's markers in fixed-size blocks, because growing a single slice would briefly need twice
// the memory. It implements sort.Interface, by time.
type markerList [][]marker

const blockSize = 1 << 12

func (l markerList) appendMarker(element marker) markerList {
	if len(l) == 0 {
		l = markerList{nil} // most threads have few markers, so the first block is not preallocated
	} else if len(l[len(l)-1]) == blockSize {
		l = append(l, make([]marker, 0, blockSize))
	}
	l[len(l)-1] = append(l[len(l)-1], element)
	return l
}

func (l markerList) getMarker(i int) *marker { return &l[i/blockSize][i%blockSize] }

func (l markerList) Len() int           { return (len(l)-1)*blockSize + len(l[len(l)-1]) }
func (l markerList) Less(i, j int) bool { return l.getMarker(i).timeNs < l.getMarker(j).timeNs }
func (l markerList) Swap(i, j int) {
	*l.getMarker(i), *l.getMarker(j) = *l.getMarker(j), *l.getMarker(i)
}
