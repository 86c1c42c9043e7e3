"""What a workspace keeps on disk, and how it is written safely."""
