package coverage

import (
	"crypto/sha256"
	"slices"
	"strconv"

	"rnws/lifecycle/metro"
)

// TopLevel is the index of the top-level code in an Outline.
const TopLevel = 0

// Outline lists the top-level code and the functions of a source file, in pre-order.
type Outline []metro.Function

// listChildren returns the indexes of each function's directly nested functions.
func (o Outline) listChildren() [][]int {
	children := make([][]int, len(o))
	for index := TopLevel + 1; index < len(o); index++ {
		children[o[index].Parent] = append(children[o[index].Parent], index)
	}
	return children
}

// ListKeys returns the position of each function in the tree of nested functions. A key identifies the same function in
// two versions of a file if the enclosing functions have the same fingerprints in both.
func (o Outline) ListKeys() []string {
	keys := make([]string, len(o))
	for parent, children := range o.listChildren() {
		for position, child := range children {
			keys[child] = keys[parent] + "/" + strconv.Itoa(position)
		}
	}
	return keys
}

// functionTree is an Outline prepared for a comparison.
type functionTree struct {
	Outline
	children [][]int
	hashes   [][sha256.Size]byte // of each function together with its nested functions
}

func newFunctionTree(outline Outline) functionTree {
	tree := functionTree{Outline: outline, children: outline.listChildren(), hashes: make([][sha256.Size]byte, len(outline))}
	for index, function := range slices.Backward(outline) {
		content := []byte(function.Name + "\x00" + function.Fingerprint)
		for _, child := range tree.children[index] {
			content = append(content, tree.hashes[child][:]...)
		}
		tree.hashes[index] = sha256.Sum256(content)
	}
	return tree
}

// ListChanged returns the indexes of the functions that are new or whose own code differs from base. It returns TopLevel
// only if no function has changed, since the top-level code runs on any import.
func (o Outline) ListChanged(base Outline) (changed []int) {
	tree, baseTree := newFunctionTree(o), newFunctionTree(base)
	baseIndexes := map[int]int{TopLevel: TopLevel}
	for index, function := range o {
		baseIndex, isMatched := baseIndexes[index]
		if !isMatched {
			changed = append(changed, index)
			continue
		}
		baseFunction := base[baseIndex]
		unmatchedCount := matchChildren(tree, baseTree, index, baseIndexes)
		onlyDefinesNewFunctions := function.LogicFingerprint == baseFunction.LogicFingerprint && unmatchedCount > 0
		if function.Fingerprint != baseFunction.Fingerprint && !onlyDefinesNewFunctions {
			changed = append(changed, index)
		}
	}
	if len(changed) > 1 && changed[0] == TopLevel {
		return changed[1:]
	}
	return changed
}

// matchChildren adds the counterparts of the functions that are nested in parent to baseIndexes, and returns the number
// of those without one.
func matchChildren(tree, baseTree functionTree, parent int, baseIndexes map[int]int) (unmatchedCount int) {
	baseParent := baseIndexes[parent]
	unmatched := slices.Clone(tree.children[parent])
	candidates := slices.Clone(baseTree.children[baseParent])
	matchBy := func(isMatch func(index, baseIndex int) bool) {
		unmatched = slices.DeleteFunc(unmatched, func(index int) bool {
			position := slices.IndexFunc(candidates, func(baseIndex int) bool { return isMatch(index, baseIndex) })
			if position >= 0 {
				baseIndexes[index] = candidates[position]
				candidates = slices.Delete(candidates, position, position+1)
			}
			return position >= 0
		})
	}
	// In an unchanged parent, functions correspond by position, so two that have swapped their code are changed.
	if tree.Outline[parent].Fingerprint != baseTree.Outline[baseParent].Fingerprint {
		matchBy(func(index, baseIndex int) bool { return tree.hashes[index] == baseTree.hashes[baseIndex] })
	}
	matchBy(func(index, baseIndex int) bool { return tree.Outline[index].Name == baseTree.Outline[baseIndex].Name })
	return len(unmatched)
}
