import type { JsonObject } from '../../functions/core/json.ts';

/** A refusal, which the caller receives as Databricks' usual error body. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly details?: JsonObject[],
  ) {
    super(message);
  }
}

export const invalid = (message: string): ApiError => new ApiError(400, 'INVALID_PARAMETER_VALUE', message);

export const invalidState = (message: string): ApiError => new ApiError(400, 'INVALID_STATE', message);

export const badRequest = (message: string, details?: JsonObject[]): ApiError =>
  new ApiError(400, 'BAD_REQUEST', message, details);

export const conflict = (message: string): ApiError => new ApiError(409, 'RESOURCE_CONFLICT', message);

export const notFound = (message: string, code = 'RESOURCE_DOES_NOT_EXIST'): ApiError =>
  new ApiError(404, code, message);

export const alreadyExists = (message: string, status = 409, code = 'RESOURCE_ALREADY_EXISTS'): ApiError =>
  new ApiError(status, code, message);
