class UnmodelledError(BaseException):
    """What cannot run here. It is no Exception, so a fallback in the user's code lets it by."""
