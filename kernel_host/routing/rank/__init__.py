"""Which tool a request is for: the encoder, the FAISS search for neighbours, and their vote."""
