"""Reading pictures, embedding them, and finding the corpus image that one was made from."""
