class UnmodelledError(BaseException):
    """What the CPU runner cannot model. Not an Exception, so the user's fallbacks miss it."""
