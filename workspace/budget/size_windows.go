package budget

import "io/fs"

func getDiskBytes(info fs.FileInfo) int64 { return info.Size() }
