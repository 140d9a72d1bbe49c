#include "phasecast/smoothing.hpp"

#include "check.hpp"

int main() {
    for (const Index size : {4, 5, 301}) {
        const Vector t = Vector::LinSpaced(size, 1, 2).array().square(), line = 3 * t.array() - 1;
        for (const Smoothed& found :
             {smooth(t, line, 50, 3), smooth_natural(t, line, 50, 2), smooth_natural(t, line, 50, 3)}) {
            check(found.x.isApprox(line, 1e-6) && found.u.isConstant(3, 1e-5));
        }
        // Heavy smoothing fits a polynomial, which takes as many degrees of freedom as the order.
        for (const int order : {1, 2, 3}) {
            const Residuals found = smoothing_residuals(t, line, Vector::Constant(5, 1e-5), order);
            check(found.freedom.isConstant(static_cast<double>(size - order), 1e-2));
        }
    }
    check(throws<InputError>([] { smooth(Vector::Zero(9), Vector::Zero(9), 1, 0); }));
}
