{time: ts} junk
