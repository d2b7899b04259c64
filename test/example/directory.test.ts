import { app } from '../../docs/example/app.js';
import { reviewFor } from '../../src/dev/bundle/directories/review.js';
import { catalogOf } from '../../src/app.js';

test("the desk passes the checks for Claude's directory", () => {
  expect(reviewFor('claude', catalogOf(app))).toMatchObject({ rejections: [], cautions: [] });
});
