"""What a table's numbers are, and what a model learns of its features.

Nothing outside this package asks what kind of table it has: it calls the table's `Scale`.
"""
