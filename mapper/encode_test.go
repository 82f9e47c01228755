package mapper_test

import (
	"cgramap/internal/backend/ring"
	"cgramap/mapper"
)

func init() { mapper.Encode = ring.Encode }
