"""The facts that every system is given. Each has the word "plan"."""


def batches(count, size=1000):
    for start in range(0, count, size):
        yield [(f"customer {n}", f"tier {n % 7}") for n in range(start, min(count, start + size))]


def sentence(subject, value):
    return f"The plan of {subject} is {value}."
