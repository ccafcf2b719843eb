package redact

import (
	"strings"
	"sync"
)

// keywordSet has one bit for each entry of formats, and two for names.
type keywordSet uint32

const (
	nameKeywordBit = 30 // the text contains a substring of a secret name
	secretNameBit  = 31 // the substring is part of a name that has a rule
)

func (s keywordSet) has(bit int) bool { return s&(1<<bit) != 0 }

// keyword is at least three bytes long, and is case-insensitive.
type keyword struct {
	text string
	bit  keywordSet
}

const keywordHashBits = 12

// keywordIndex maps three bytes to the keywords that may start with them.
type keywordIndex struct {
	slots   [1 << keywordHashBits]uint8
	buckets [][]keyword // buckets[0] is empty
}

// hashWindow hashes the last three bytes of window, case-insensitively.
func hashWindow(window uint32) uint32 {
	return ((window | 0x202020) << 8) * 2654435761 >> (32 - keywordHashBits)
}

var getKeywordIndex = sync.OnceValue(func() *keywordIndex {
	index := &keywordIndex{buckets: make([][]keyword, 1)}
	addKeywords := func(bit int, texts []string) {
		for _, text := range texts {
			slot := &index.slots[hashWindow(uint32(text[0])<<16|uint32(text[1])<<8|uint32(text[2]))]
			if *slot == 0 {
				*slot = uint8(len(index.buckets))
				index.buckets = append(index.buckets, nil)
			}
			index.buckets[*slot] = append(index.buckets[*slot], keyword{text, 1 << bit})
		}
	}
	for bit, f := range formats {
		addKeywords(bit, f.keywords)
	}
	addKeywords(nameKeywordBit, listNameKeywords())
	return index
})

// findKeywords reads text once, so that most text skips the regular expressions and the name scanner.
func findKeywords(text string) (matches keywordSet) {
	index := getKeywordIndex()
	var window uint32
	for i := range len(text) {
		window = window<<8 | uint32(text[i])
		bucket := index.slots[hashWindow(window)]
		if bucket == 0 || i < 2 {
			continue
		}
		suffix := text[i-2:]
		for _, k := range index.buckets[bucket] {
			if len(suffix) < len(k.text) || !strings.EqualFold(suffix[:len(k.text)], k.text) {
				continue
			}
			matches |= k.bit
			if k.bit.has(nameKeywordBit) && !matches.has(secretNameBit) && isInSecretName(text, i-2) {
				matches |= 1 << secretNameBit
			}
		}
	}
	return matches
}
