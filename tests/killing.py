"""A run that is killed after some of its steps."""

from itertools import count


class Killed(BaseException):
    pass


class Lifetime:
    def __init__(self, n_steps):
        self._n_steps, self._steps = n_steps, count()

    def mortal(self, method):
        """Each call is a step."""

        def step(*arguments):
            if next(self._steps) >= self._n_steps:
                raise Killed
            return method(*arguments)

        return step

    def has_steps_left(self):
        return next(self._steps) < self._n_steps
