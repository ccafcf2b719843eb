package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
)

const (
	// maxVaultEntries is the size at which the vault evicts the least recently used half.
	maxVaultEntries = 2000
	// maxSecretLength is far above the length of any real credential. A longer value is masked but not stored.
	maxSecretLength = 16 << 10
	// maxOriginCount limits the origins of one secret.
	maxOriginCount = 32
	// prefixLength is the minimum length of a secret that is searched for in all text.
	prefixLength = 8
	filterBits   = 16
)

// vaultEntry is a secret from a request or a response.
type vaultEntry struct {
	value, handle string
	origins       []string
	lastUsed      int // the value of vault.clock at the last use
}

// vault stores secrets, in this process's memory only.
type vault struct {
	mu              sync.RWMutex // guards the fields below
	key             []byte       // the key is random, so that a stored handle cannot be used to guess a password
	clock           int
	searchableCount int64 // the number of values ever added to byPrefix
	byValue         map[string]*vaultEntry
	byHandle        map[string]*vaultEntry
	byPrefix        map[string][]string          // the values to search for in all text, by prefix
	prefixFilter    [1 << filterBits / 64]uint64 // one bit for the hash of each prefix
}

// secrets is process-wide, because a secret from one project must not appear in another project's replies.
var secrets vault

func (v *vault) getHandleOrMask(secret string) string {
	v.mu.RLock()
	defer v.mu.RUnlock()
	entry := v.byValue[secret]
	if entry != nil {
		return entry.handle
	}
	return Mask
}

// store records that secret was sent to or received from origin, and returns its handle.
func (v *vault) store(secret, origin string) string {
	if len(secret) > maxSecretLength {
		return Mask
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	entry := v.byValue[secret]
	if entry == nil {
		if v.key == nil || len(v.byValue) >= maxVaultEntries {
			v.evictOldest()
		}
		digest := hmac.New(sha256.New, v.key)
		digest.Write([]byte(secret))
		entry = &vaultEntry{value: strings.Clone(secret), handle: handlePrefix + hex.EncodeToString(digest.Sum(nil))[:handleDigitCount] + "]"}
		v.add(entry)
	}
	v.clock++
	entry.lastUsed = v.clock
	if len(entry.origins) < maxOriginCount && !slices.Contains(entry.origins, origin) {
		entry.origins = append(entry.origins, origin)
	}
	return entry.handle
}

// evictOldest removes the least recently used half of the entries. It also initializes an empty vault.
func (v *vault) evictOldest() {
	if v.key == nil {
		v.key = []byte(rand.Text())
	}
	var entries []*vaultEntry
	for _, entry := range v.byValue {
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b *vaultEntry) int { return a.lastUsed - b.lastUsed })
	v.byValue, v.byHandle, v.byPrefix = map[string]*vaultEntry{}, map[string]*vaultEntry{}, map[string][]string{}
	clear(v.prefixFilter[:])
	for _, entry := range entries[len(entries)/2:] {
		v.add(entry)
	}
}

func (v *vault) add(entry *vaultEntry) {
	v.byValue[entry.value], v.byHandle[entry.handle] = entry, entry
	if !isDistinctive(entry.value) {
		return
	}
	prefix := entry.value[:prefixLength]
	var window uint64
	for i := range prefixLength {
		window = window<<8 | uint64(prefix[i])
	}
	v.searchableCount++
	v.byPrefix[prefix] = append(v.byPrefix[prefix], entry.value)
	v.prefixFilter[hashPrefix(window)/64] |= 1 << (hashPrefix(window) % 64)
}

// isDistinctive reports whether value is unlikely to occur in unrelated text, unlike "password" or "12345678".
func isDistinctive(value string) bool {
	const minLongLength = 20
	hasLetter := strings.ContainsFunc(value, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' })
	hasNonLetter := strings.ContainsAny(value, "0123456789!#$%&*+=?^~")
	return len(value) >= minLongLength || len(value) >= prefixLength && hasLetter && hasNonLetter
}

func hashPrefix(window uint64) uint64 { return window * 0x9E3779B97F4A7C15 >> (64 - filterBits) }

// findPrefix returns the index of the first secret prefix in text at or after offset, or -1.
func (v *vault) findPrefix(text string, offset int) int {
	if len(v.byPrefix) == 0 {
		return -1
	}
	var window uint64
	for i := offset; i < len(text); i++ {
		window = window<<8 | uint64(text[i])
		hash := hashPrefix(window)
		start := i + 1 - prefixLength
		if v.prefixFilter[hash/64]&(1<<(hash%64)) != 0 && start >= offset && v.byPrefix[text[start:i+1]] != nil {
			return start
		}
	}
	return -1
}

func (v *vault) mayContainSecret(text string) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.findPrefix(text, 0) >= 0
}

// findSecret returns the range of the first secret in text at or after offset. start is -1 if there is none.
func (v *vault) findSecret(text string, offset int) (start, end int) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	for start = v.findPrefix(text, offset); start >= 0; start = v.findPrefix(text, start+1) {
		for _, value := range v.byPrefix[text[start:start+prefixLength]] {
			if strings.HasPrefix(text[start:], value) {
				end = max(end, start+len(value))
			}
		}
		if end > 0 {
			break
		}
	}
	return start, end
}

// appendKnownSpans finds the vault's values in text.
func (v *vault) appendKnownSpans(spans []span, text string) []span {
	for start, end := v.findSecret(text, 0); start >= 0; start, end = v.findSecret(text, end) {
		spans = append(spans, span{start: start, end: end})
	}
	return spans
}

func (v *vault) lookUp(handle string) (value string, origins []string) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	entry := v.byHandle[handle]
	if entry != nil {
		return entry.value, slices.Clone(entry.origins)
	}
	return "", nil
}
