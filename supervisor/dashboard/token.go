package dashboard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// runIDLength is the length of the random ID of one run of the server.
const runIDLength = 16

// computeToken returns a token that is valid for one run on one address. Another program that later listens on the
// port cannot reuse what an open page sends, even if it makes the page sign the ID of a run on another port. The page
// keeps the key only in memory, and computes the next run's tokens the same way: see renewToken in page/api.js.
func computeToken(key, runID, address string) string {
	signature := hmac.New(sha256.New, []byte(key))
	signature.Write([]byte(runID + "@" + address))
	return runID + hex.EncodeToString(signature.Sum(nil)[:12])
}
